#include "engine/partition_sizes.h"

#include <stdlib.h>
#include <string.h>

#include "common/array.h"
#include "common/token.h"
#include "engine/state.h"

enum {
    CPUS,
    GPUS,
    RESOURCES
};

struct amounts {
    double size[RESOURCES], used[RESOURCES];
};

struct partition_table {
    struct sx_strtab names;
    struct amounts *items; /* by name */
    int count;
};

static int add_to(struct partition_table *table, struct sx_token name, const struct amounts *more)
{
    char text[SX_MAX_TYPE_ID];

    snprintf(text, sizeof(text), "%.*s", name.length, name.text);

    int number = sx_strtab_add(&table->names, text);

    if (number < 0 || (number == table->count && !SX_PUSH(table->items, table->count)))
        return -1;
    for (int r = 0; r < RESOURCES; r++) {
        table->items[number].size[r] += more->size[r];
        table->items[number].used[r] += more->used[r];
    }
    return 0;
}

/* Adds what runs to its node, and takes what it asked for off its partition. What is left there in
 * the end is what other queues' jobs have, and what jobs got beyond their requests. */
static int add_running(struct partition_table *table, const struct sx_snapshot *snapshot,
                       struct amounts *nodes)
{
    for (const struct sx_job *job = snapshot->jobs; job < snapshot->jobs + snapshot->job_count;
         job++) {
        if (job->state != SX_JOB_RUNNING || job->suspended)
            continue;
        nodes[job->node].used[CPUS] += job->exclusive ? snapshot->nodes[job->node].cpus : job->cpus;
        nodes[job->node].used[GPUS] += job->gpus;

        struct amounts own = {
            .used = {[CPUS] = job->gpus || job->secondary_node ? 0 : -SX_MAX(job->req_cpus, 1),
                     [GPUS] = -job->gpus}};

        if (job->partition && add_to(table, sx_token_of(job->partition), &own) < 0)
            return -1;
    }
    return 0;
}

/* Neighbours are mostly in the same partitions, and are added together. */
static int add_nodes(struct partition_table *table, const struct sx_engine *engine,
                     const struct amounts *nodes, int type, double *machine_cpus)
{
    struct amounts sum = {0};

    for (const struct sx_registered_node *at = sx_node_registry_first(engine->nodes, type); at;
         at = at->next) {
        const struct sx_node *node = &engine->snapshot.nodes[at->index];
        const double whole[RESOURCES] = {[CPUS] = node->cpus, [GPUS] = node->gpus};
        const char *names = at->type.partitions;

        /* A node that is drained has only what still runs there. */
        for (int r = 0; r < RESOURCES; r++) {
            sum.used[r] += nodes[at->index].used[r];
            sum.size[r] += node->unavailable ? nodes[at->index].used[r] : whole[r];
        }
        if (at->next && at->next->type.partitions == names)
            continue;
        for (struct sx_token name; sx_token_next(&names, ",", &name);)
            if (add_to(table, name, &sum) < 0)
                return -1;
        *machine_cpus += sum.size[CPUS];
        sum = (struct amounts){0};
    }
    return 0;
}

int sx_partition_sizes_update(struct sx_engine *engine)
{
    struct sx_wait_model *model = engine->waits.model;
    struct partition_table table = {0};
    struct amounts *nodes = SX_NEW(nodes, engine->snapshot.node_count);
    double machine_cpus = 0;
    int rc = nodes ? add_running(&table, &engine->snapshot, nodes) : -1;

    for (int type = 0; rc == 0 && type < sx_node_registry_type_count(engine->nodes); type++)
        rc = add_nodes(&table, engine, nodes, type, &machine_cpus);
    for (int p = 0; rc == 0 && p < table.count; p++)
        for (int r = 0; rc == 0 && r < RESOURCES; r++)
            if (table.items[p].size[r] > 0)
                rc = sx_wait_model_set_partition(model, sx_waits_partition(table.names.text[p]),
                                                 r == GPUS, table.items[p].size[r],
                                                 fmax(table.items[p].used[r], 0));
    if (rc == 0)
        sx_wait_model_set_machine(model, machine_cpus);
    sx_strtab_clear(&table.names);
    free(table.items);
    free(nodes);
    return rc;
}
