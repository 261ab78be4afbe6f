#include "pipeline/candidate_nodes.h"

#include <stdlib.h>

#include "common/array.h"

/* Until a type's speed is measured, each step in the nodes' weights counts as this much slower.
 * It only breaks ties the way that Slurm would. */
#define WEIGHT_STEP 0.01
#define MAX_WEIGHT_STEPS 5

/* Nodes within this factor of their type's speed count as alike, so that the plan fills the fullest
 * first, as Slurm does. Spreading tasks over idle nodes would keep whole-node jobs waiting. */
#define MAX_ALIKE_SLOWDOWN 1.1

struct keyed_node {
    int node;
    double major, minor;
};

static int by_keys(const void *left, const void *right)
{
    const struct keyed_node *a = left, *b = right;

    if (a->major != b->major)
        return a->major < b->major ? -1 : 1;
    return a->minor != b->minor ? (a->minor < b->minor ? -1 : 1) : a->node - b->node;
}

static int mark_usable(const struct sx_snapshot *snapshot, const struct sx_pipeline *pipeline,
                       bool *usable, bool *powered_down)
{
    bool *seen = SX_NEW(seen, snapshot->node_masks.count);

    if (!seen)
        return -1;
    for (int j = 0; j < pipeline->job_count; j++) {
        const struct sx_job *job = pipeline->jobs[j];

        if (job->state == SX_JOB_RUNNING)
            usable[job->node] = true;
        if (job->state == SX_JOB_RUNNING || !job->manageable || seen[job->node_mask])
            continue;
        seen[job->node_mask] = true;
        for (int n = 0; n < snapshot->node_count; n++) {
            int eligibility = sx_eligibility_of(snapshot, job->node_mask, n);

            usable[n] |= eligibility == SX_ELIGIBLE_NOW || eligibility == SX_ELIGIBLE_LATER;
            *powered_down |= eligibility == SX_ELIGIBLE_POWERED_DOWN;
        }
    }
    free(seen);
    return 0;
}

/* Keeps, of each type in turn, the nodes that have most free slots, up to the limits. */
static int shortlist(const struct sx_cluster *cluster, struct keyed_node *list, int count,
                     struct sx_plan_limits limits)
{
    int kept = 0, allocs = 0, place = 0;

    if (count <= limits.nodes && cluster->alloc_count < limits.allocs)
        return count;
    for (int i = 0; i < count; i++) {
        list[i].major = cluster->nodes[list[i].node].spec.type;
        list[i].minor = -cluster->nodes[list[i].node].free.slots;
    }
    sx_array_sort(list, count, sizeof(*list), by_keys);
    for (int i = 0, type = -1; i < count; i++) {
        const struct sx_cluster_node *state = &cluster->nodes[list[i].node];

        place = state->spec.type == type ? place + 1 : 0;
        type = state->spec.type;
        list[i].major = place + (state->free.slots == 0 && place > 0 ? count : 0);
    }
    sx_array_sort(list, count, sizeof(*list), by_keys);
    for (; kept < count && kept < limits.nodes && allocs < limits.allocs; kept++)
        allocs += cluster->nodes[list[kept].node].alloc_count;
    return kept;
}

static int type_number(const struct sx_candidate_nodes *candidates, int type)
{
    int number = 0;

    while (number < candidates->type_count && candidates->types[number] != type)
        number++;
    return number;
}

int sx_candidate_nodes_choose(struct sx_candidate_nodes *candidates,
                              const struct sx_cluster *cluster, int pipeline,
                              struct sx_plan_limits limits)
{
    const struct sx_snapshot *snapshot = cluster->all->snapshot;
    int total = snapshot->node_count, count = 0, rc = -1;
    struct keyed_node *list = SX_NEW(list, total);
    bool *usable = SX_NEW(usable, total);

    *candidates = (struct sx_candidate_nodes){0};
    if (!list || !usable || !SX_NEW(candidates->cluster_node, total) ||
        !SX_NEW(candidates->plan_node, total) || !SX_NEW(candidates->types, total) ||
        mark_usable(snapshot, &cluster->all->items[pipeline], usable,
                    &candidates->may_use_powered_down) < 0)
        goto done;
    for (int node = 0; node < total; node++) {
        candidates->plan_node[node] = SX_NOWHERE;
        /* Nothing tells where a job may run that has yet to be submitted. */
        if (usable[node] || (limits.forecast && cluster->all->items[pipeline].graph &&
                             !snapshot->nodes[node].unavailable))
            list[count++].node = node;
    }
    candidates->count = count = shortlist(cluster, list, count, limits);
    for (int n = 0; n < count; n++) {
        list[n].major = (double)snapshot->nodes[list[n].node].weight;
        list[n].minor = cluster->nodes[list[n].node].free.slots;
    }
    sx_array_sort(list, count, sizeof(*list), by_keys);
    for (int n = 0; n < count; n++) {
        int type = cluster->nodes[list[n].node].spec.type;

        candidates->cluster_node[n] = list[n].node;
        candidates->plan_node[list[n].node] = n;
        if (type_number(candidates, type) == candidates->type_count)
            candidates->types[candidates->type_count++] = type;
    }
    rc = 0;
done:
    free(list);
    free(usable);
    return rc;
}

void sx_candidate_nodes_clear(struct sx_candidate_nodes *candidates)
{
    free(candidates->cluster_node);
    free(candidates->plan_node);
    free(candidates->types);
    *candidates = (struct sx_candidate_nodes){0};
}

struct sx_problem *sx_candidate_nodes_problem(const struct sx_candidate_nodes *candidates,
                                              const struct sx_cluster *cluster,
                                              struct sx_error *err)
{
    const struct sx_node *nodes = cluster->all->snapshot->nodes;
    const int *number = candidates->cluster_node;
    struct sx_problem *problem = sx_problem_create(candidates->type_count, err);

    for (int n = 0, steps = 0; problem && n < candidates->count; n++) {
        struct sx_plan_node spec = cluster->nodes[number[n]].spec;
        struct sx_plan_node *added = sx_problem_add_node(problem, spec.name, 0, err);

        if (!added) {
            sx_problem_destroy(problem);
            return NULL;
        }
        steps += n > 0 && nodes[number[n]].weight > nodes[number[n - 1]].weight;
        if (fabs(log(spec.slowdown)) < log(MAX_ALIKE_SLOWDOWN))
            spec.slowdown = 1;
        if (isnan(sx_model_type_slowdown(cluster->predictor->model, spec.type)))
            spec.slowdown *= 1 + WEIGHT_STEP * SX_MIN(steps, MAX_WEIGHT_STEPS);
        spec.name = added->name;
        spec.type = type_number(candidates, spec.type);
        *added = spec;
    }
    if (problem)
        problem->noise = SX_NOISE_LOGNORMAL;
    return problem;
}
