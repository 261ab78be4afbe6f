#include "engine/node_groups.h"

#include "common/array.h"
#include "common/hash.h"
#include "common/token.h"
#include "engine/state.h"
#include "pipeline/node_wait.h"

/* A wait is a rough figure, and costs a prediction for each job on a node. */
enum {
    MAX_SAMPLED_NODES = 16 /* of a group */
};

/* The end of a reservation that has all nodes, such as next month's maintenance, which sets no type
 * apart; or 0. */
static int64_t common_reservation_end(const struct sx_snapshot *snapshot)
{
    int64_t end = 0;

    for (int i = 0; i < snapshot->node_count; i++) {
        const struct sx_node *node = &snapshot->nodes[i];

        if (!*node->name || node->unavailable)
            continue;
        if (!node->available_at)
            return 0;
        end = SX_MAX(end, node->available_at);
    }
    return end;
}

/* The groups of the node's type begin at first. NULL if there is no room for a new one. */
static struct sx_node_group *find_or_add_group(struct sx_node_groups *groups, int first,
                                               const struct sx_registered_node *registered,
                                               const struct sx_node *node)
{
    for (int i = first; i < groups->count; i++)
        if (groups->items[i].type.slurm_id == registered->type.slurm_id)
            return &groups->items[i];
    if (groups->count == SX_MAX_NODE_GROUPS)
        return NULL;
    groups->types_hash = sx_hash_text(groups->types_hash, registered->type.id);
    groups->items[groups->count] = (struct sx_node_group){
        .type = registered->type,
        .node = registered->name,
        .cpus = node->cpus,
        .threads = node->threads,
        .gpus = node->gpus,
        .memory_bytes = node->memory > 0 ? (double)node->memory : NAN,
        .next_free_s = NAN,
        .next_idle_s = NAN,
        .queue_wait_s = NAN,
    };
    return &groups->items[groups->count++];
}

static void add_node(struct sx_node_group *group, struct sx_cluster *cluster, int index)
{
    const struct sx_cluster_node *node = &cluster->nodes[index];

    group->total_free_cpus += node->free.slots;
    group->idle_nodes += node->alloc_count == 0;
    if (node->free.slots > group->free_cpus) {
        group->free_cpus = node->free.slots;
        group->free_gpus = node->free.gpus;
        group->free_bytes = node->free.memory;
    }
    if (++group->nodes > MAX_SAMPLED_NODES)
        return;

    struct sx_node_wait wait = sx_node_wait_of(cluster, index);

    group->next_free_s = fmin(group->next_free_s, wait.next_free_s);
    group->next_idle_s = fmin(group->next_idle_s, wait.next_idle_s);
    group->queue_wait_s = fmin(group->queue_wait_s, wait.queue_wait_s);
}

/* The admin's word, or else what the sampler has seen there. */
static double gpu_bytes_of(struct sx_engine *engine, const struct sx_node_type *type)
{
    struct sx_token model;

    if (sx_node_type_gpu_model(type, &model) != 1)
        return NAN;

    double bytes = sx_node_registry_gpu_bytes(engine->nodes, type, model);

    return isnan(bytes) ? SX_STORAGE_CALL(engine, NAN, gpu_bytes, type->id) : bytes;
}

/* The mean over its partitions. */
static double wait_error_of(const struct sx_engine *engine, const struct sx_node_group *group)
{
    const char *names = group->type.partitions;
    double sum = 0;
    int count = 0;

    for (struct sx_token token; sx_token_next(&names, ",", &token); count++) {
        char name[SX_MAX_TYPE_ID];

        snprintf(name, sizeof(name), "%.*s", token.length, token.text);
        sum += log(sx_wait_model_play_factor(engine->waits.model, sx_waits_partition(name),
                                             group->gpus > 0));
    }
    return sum / SX_MAX(count, 1);
}

static void add_types(struct sx_node_groups *groups, struct sx_engine *engine,
                      struct sx_cluster *cluster)
{
    int64_t common_end = common_reservation_end(&engine->snapshot);

    for (int type = 0; type < sx_node_registry_type_count(engine->nodes); type++) {
        int first = groups->count;

        for (const struct sx_registered_node *at = sx_node_registry_first(engine->nodes, type); at;
             at = at->next) {
            const struct sx_node *node = &engine->snapshot.nodes[at->index];
            struct sx_node_group *group = find_or_add_group(groups, first, at, node);

            if (!group || node->unavailable)
                continue;
            group->reserved_nodes += node->available_at != common_end;
            add_node(group, cluster, at->index);
        }
    }
}

int sx_node_groups_update(struct sx_node_groups *groups, struct sx_engine *engine,
                          struct sx_error *err)
{
    struct sx_cluster cluster;
    int rc = 0;

    if (groups->cycle == engine->stats.cycles || !engine->pipelines.snapshot)
        return 0;
    groups->count = 0;
    groups->types_hash = SX_HASH_START;
    if (sx_cluster_init(&cluster, &engine->pipelines, &engine->predictor) < 0 ||
        sx_node_wait_update(&cluster, SX_NEW_JOB) < 0) {
        rc = sx_fail_memory(err);
    } else {
        add_types(groups, engine, &cluster);
        for (int i = 0; i < groups->count; i++)
            groups->items[i].gpu_bytes = gpu_bytes_of(engine, &groups->items[i].type);
        for (int i = 0; i < groups->count; i++)
            groups->items[i].wait_error = wait_error_of(engine, &groups->items[i]);
        groups->cycle = engine->stats.cycles;
    }
    sx_cluster_clear(&cluster);
    return rc;
}
