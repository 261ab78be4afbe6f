#include "pipeline/dispatcher.h"

#include <limits.h>

#include "common/array.h"

void sx_dispatcher_place(struct sx_dispatcher *d, int task, int node,
                         enum sx_placement_action action)
{
    const struct sx_task_ref *ref = &d->plan.input->refs[task];
    struct sx_placement *slot = SX_PUSH(d->placements->items, d->placements->count);

    d->failed |= !slot;
    if (!slot)
        return;
    *slot = (struct sx_placement){
        .id = ref->job->id,
        .task = ref->task,
        .node = d->plan.input->cluster_node[node],
        .action = action,
        .seconds = (int)fmin(sx_problem_duration(d->plan.problem, task, node), INT_MAX)};
    if (action != SX_PLACEMENT_START)
        return;
    d->starts++;
    d->failed |=
        sx_cluster_allocate(d->plan.cluster, ref->job, ref->task, slot->node, d->plan.pipeline) < 0;
}

static int shortest_first(const void *left, const void *right)
{
    const struct sx_dispatch_candidate *a = left, *b = right;

    if (a->runtime_s != b->runtime_s)
        return a->runtime_s < b->runtime_s ? -1 : 1;
    return a->place - b->place;
}

void sx_dispatcher_sort_candidates(struct sx_dispatcher *d, int count)
{
    sx_array_sort(d->candidates, count, sizeof(*d->candidates), shortest_first);
}

int sx_dispatcher_best_free_node(const struct sx_pipeline_plan *plan, int task)
{
    const struct sx_problem *problem = plan->problem;
    int best = SX_NOWHERE;

    for (int n = 0; n < problem->node_count; n++)
        if (sx_pipeline_plan_has_room(plan, task, n) &&
            (best == SX_NOWHERE ||
             sx_problem_duration(problem, task, n) < sx_problem_duration(problem, task, best)))
            best = n;
    return best;
}
