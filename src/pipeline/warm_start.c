#include "pipeline/warm_start.h"

#include <stdlib.h>

#include "common/array.h"

struct sx_warm_start_entry {
    int64_t id;
    int task, node;
    double start;
};

static int by_task(const void *left, const void *right)
{
    const struct sx_warm_start_entry *a = left, *b = right;

    return a->id != b->id ? (a->id < b->id ? -1 : 1) : a->task - b->task;
}

int sx_warm_start_add(struct sx_warm_start *warm_start, const struct sx_pipeline_problem *input,
                      const struct sx_timed_schedule *timed, double now)
{
    for (int t = 0; t < input->problem->task_count; t++) {
        if (!sx_task_movable(&input->problem->tasks[t]))
            continue;

        struct sx_warm_start_entry *item = SX_PUSH(warm_start->items, warm_start->count);

        if (!item)
            return -1;
        *item = (struct sx_warm_start_entry){.id = input->refs[t].job->id,
                                             .task = input->refs[t].task,
                                             .node = input->cluster_node[timed->plan.node[t]],
                                             .start = now + timed->start[t]};
    }
    return 0;
}

void sx_warm_start_replace(struct sx_warm_start *warm_start, struct sx_warm_start *newer)
{
    sx_warm_start_clear(warm_start);
    *warm_start = *newer;
    *newer = (struct sx_warm_start){0};
    sx_array_sort(warm_start->items, warm_start->count, sizeof(*warm_start->items), by_task);
}

struct sx_plan_hint *sx_warm_start_hints(const struct sx_warm_start *warm_start,
                                         const struct sx_pipeline_problem *input, int node_count)
{
    const struct sx_problem *problem = input->problem;
    struct sx_plan_hint *hints = SX_NEW(hints, problem->task_count);
    int *node = SX_NEW(node, node_count); /* by node of the cluster: the problem's, plus 1 */

    if (!hints || !node) {
        free(hints);
        free(node);
        return NULL;
    }
    for (int n = 0; n < problem->node_count; n++)
        node[input->cluster_node[n]] = n + 1;
    for (int t = 0; t < problem->task_count; t++) {
        const struct sx_task_ref *ref = &input->refs[t];
        struct sx_warm_start_entry key = {.id = ref->job ? ref->job->id : 0, .task = ref->task};
        const struct sx_warm_start_entry *found =
            sx_array_search(&key, warm_start->items, warm_start->count, sizeof(key), by_task);

        hints[t] = found && found->node < node_count
                       ? (struct sx_plan_hint){node[found->node] - 1, found->start}
                       : (struct sx_plan_hint){SX_NOWHERE, 0};
    }
    free(node);
    return hints;
}

void sx_warm_start_clear(struct sx_warm_start *warm_start)
{
    free(warm_start->items);
    free(warm_start->waits.items);
    *warm_start = (struct sx_warm_start){0};
}
