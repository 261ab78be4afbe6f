#include "pipeline/candidate_nodes.h"

#include <math.h>
#include <stdlib.h>

#include "common/array.h"

/* Until a type's speed is measured, each step in the nodes' weights counts as this much slower.
 * It only breaks ties the way that Slurm would. */
#define WEIGHT_STEP 0.01
#define MAX_WEIGHT_STEPS 5

struct candidate {
    int host;
    double major, minor;
};

static int by_keys(const void *left, const void *right)
{
    const struct candidate *a = left, *b = right;

    if (a->major != b->major)
        return a->major < b->major ? -1 : 1;
    return a->minor != b->minor ? (a->minor < b->minor ? -1 : 1) : a->host - b->host;
}

static int mark_usable(const struct sx_pipelines *all, int pipeline, bool *usable, bool *asleep)
{
    const struct sx_snapshot *snapshot = all->snapshot;
    bool *seen = SX_NEW(seen, snapshot->node_masks.count);

    if (!seen)
        return -1;
    for (int s = all->items[pipeline].first_stage; s >= 0; s = all->stages[s].next) {
        for (int j = 0; j < all->stages[s].job_count; j++) {
            const struct sx_job *job = all->stages[s].jobs[j];

            if (job->state == SX_JOB_RUNNING)
                usable[job->node] = true;
            if (job->state == SX_JOB_RUNNING || !job->manageable || seen[job->node_mask])
                continue;
            seen[job->node_mask] = true;
            for (int h = 0; h < snapshot->node_count; h++) {
                char access = snapshot->node_masks.text[job->node_mask][h];

                usable[h] |= access == SX_ELIGIBLE_NOW || access == SX_ELIGIBLE_LATER;
                *asleep |= access == SX_ELIGIBLE_POWERED_DOWN;
            }
        }
    }
    free(seen);
    return 0;
}

/* Keeps, of each type in turn, the hosts that have most room, as far as the horizon goes. */
static int shortlist(const struct sx_cluster *cluster, struct candidate *list, int count,
                     struct sx_plan_limits limits)
{
    int kept = 0, allocs = 0, place = 0;

    for (int i = 0; i < count; i++) {
        const struct sx_cluster_node *state = &cluster->nodes[list[i].host];

        list[i] = (struct candidate){list[i].host, state->spec.type, -state->free.slots};
    }
    sx_array_sort(list, count, sizeof(*list), by_keys);
    for (int i = 0, type = -1; i < count; i++) {
        const struct sx_cluster_node *state = &cluster->nodes[list[i].host];

        place = state->spec.type == type ? place + 1 : 0;
        type = state->spec.type;
        list[i].major = place + (state->free.slots == 0 && place > 0 ? count : 0);
    }
    sx_array_sort(list, count, sizeof(*list), by_keys);
    for (; kept < count && kept < limits.nodes && allocs < limits.allocs; kept++)
        allocs += cluster->nodes[list[kept].host].alloc_count;
    return kept;
}

static int type_number(const struct sx_candidate_nodes *hosts, int type)
{
    int number = 0;

    while (number < hosts->type_count && hosts->types[number] != type)
        number++;
    return number;
}

int sx_candidate_nodes_choose(struct sx_candidate_nodes *hosts, const struct sx_cluster *cluster,
                              int pipeline, struct sx_plan_limits limits)
{
    const struct sx_snapshot *snapshot = cluster->all->snapshot;
    int total = snapshot->node_count, rc = -1;
    struct candidate *list = SX_NEW(list, total);
    bool *usable = SX_NEW(usable, total);

    *hosts = (struct sx_candidate_nodes){0};
    if (!list || !usable || !SX_NEW(hosts->host, total) || !SX_NEW(hosts->node, total) ||
        !SX_NEW(hosts->types, total) ||
        mark_usable(cluster->all, pipeline, usable, &hosts->asleep) < 0)
        goto done;
    for (int h = 0; h < total; h++) {
        hosts->node[h] = SX_NOWHERE;
        if (usable[h])
            list[hosts->count++].host = h;
    }
    hosts->count = shortlist(cluster, list, hosts->count, limits);
    for (int n = 0; n < hosts->count; n++)
        list[n] = (struct candidate){list[n].host, (double)snapshot->nodes[list[n].host].weight};
    sx_array_sort(list, hosts->count, sizeof(*list), by_keys);
    for (int n = 0; n < hosts->count; n++) {
        int type = cluster->nodes[list[n].host].spec.type;

        hosts->node[hosts->host[n] = list[n].host] = n;
        if (type_number(hosts, type) == hosts->type_count)
            hosts->types[hosts->type_count++] = type;
    }
    rc = 0;
done:
    free(list);
    free(usable);
    return rc;
}

void sx_candidate_nodes_clear(struct sx_candidate_nodes *hosts)
{
    free(hosts->host);
    free(hosts->node);
    free(hosts->types);
    *hosts = (struct sx_candidate_nodes){0};
}

struct sx_problem *sx_candidate_nodes_problem(const struct sx_candidate_nodes *hosts,
                                              const struct sx_cluster *cluster,
                                              struct sx_error *err)
{
    const struct sx_node *described = cluster->all->snapshot->nodes;
    struct sx_problem *problem = sx_problem_create(hosts->type_count, err);

    for (int n = 0, steps = 0; problem && n < hosts->count; n++) {
        struct sx_plan_node known = cluster->nodes[hosts->host[n]].spec;
        struct sx_plan_node *node = sx_problem_add_node(problem, known.name, 0, err);

        if (!node) {
            sx_problem_destroy(problem);
            return NULL;
        }
        steps += n > 0 && described[hosts->host[n]].weight > described[hosts->host[n - 1]].weight;
        if (isnan(sx_model_type_slowdown(cluster->predictor->model, known.type)))
            known.slowdown *= 1 + WEIGHT_STEP * SX_MIN(steps, MAX_WEIGHT_STEPS);
        known.name = node->name;
        known.type = type_number(hosts, known.type);
        *node = known;
    }
    if (problem)
        problem->noise = SX_NOISE_LOGNORMAL;
    return problem;
}
