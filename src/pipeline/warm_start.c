#include "pipeline/warm_start.h"

#include <stdlib.h>

#include "common/array.h"

struct sx_warm_start_entry {
    int64_t id;
    int task, host;
    double start;
};

static int by_task(const void *left, const void *right)
{
    const struct sx_warm_start_entry *a = left, *b = right;

    return a->id != b->id ? (a->id < b->id ? -1 : 1) : a->task - b->task;
}

int sx_warm_start_add(struct sx_warm_start *memory, const struct sx_pipeline_problem *outlook,
                      const struct sx_timed_schedule *table, double now)
{
    for (int t = 0; t < outlook->problem->task_count; t++) {
        if (!sx_task_movable(&outlook->problem->tasks[t]))
            continue;

        struct sx_warm_start_entry *item = SX_PUSH(memory->items, memory->count);

        if (!item)
            return -1;
        *item = (struct sx_warm_start_entry){outlook->refs[t].job->id, outlook->refs[t].task,
                                             outlook->cluster_node[table->plan.node[t]],
                                             now + table->start[t]};
    }
    return 0;
}

void sx_warm_start_replace(struct sx_warm_start *memory, struct sx_warm_start *newer)
{
    sx_warm_start_clear(memory);
    *memory = *newer;
    *newer = (struct sx_warm_start){0};
    sx_array_sort(memory->items, memory->count, sizeof(*memory->items), by_task);
}

struct sx_plan_hint *sx_warm_start_hints(const struct sx_warm_start *memory,
                                         const struct sx_pipeline_problem *outlook, int host_count)
{
    const struct sx_problem *problem = outlook->problem;
    struct sx_plan_hint *precedent = SX_NEW(precedent, problem->task_count);
    int *node = SX_NEW(node, host_count); /* by host, plus 1 */

    if (!precedent || !node) {
        free(precedent);
        free(node);
        return NULL;
    }
    for (int n = 0; n < problem->node_count; n++)
        node[outlook->cluster_node[n]] = n + 1;
    for (int t = 0; t < problem->task_count; t++) {
        const struct sx_task_ref *origin = &outlook->refs[t];
        struct sx_warm_start_entry key = {origin->job ? origin->job->id : 0, origin->task};
        const struct sx_warm_start_entry *found =
            sx_array_search(&key, memory->items, memory->count, sizeof(key), by_task);

        precedent[t] = found && found->host < host_count
                           ? (struct sx_plan_hint){node[found->host] - 1, found->start}
                           : (struct sx_plan_hint){SX_NOWHERE, 0};
    }
    free(node);
    return precedent;
}

void sx_warm_start_clear(struct sx_warm_start *memory)
{
    free(memory->items);
    free(memory->waits.items);
    *memory = (struct sx_warm_start){0};
}
