#include "pipeline/memory.h"

#include <stdlib.h>

#include "common/array.h"

struct sx_recollection {
    int64_t id;
    int task, host;
    double start;
};

static int by_task(const void *left, const void *right)
{
    const struct sx_recollection *a = left, *b = right;

    return a->id != b->id ? (a->id < b->id ? -1 : 1) : a->task - b->task;
}

int sx_memory_add(struct sx_memory *memory, const struct sx_outlook *outlook,
                  const struct sx_timetable *table, double now)
{
    for (int t = 0; t < outlook->problem->task_count; t++) {
        if (!sx_task_movable(&outlook->problem->tasks[t]))
            continue;

        struct sx_recollection *item = SX_PUSH(memory->items, memory->count);

        if (!item)
            return -1;
        *item = (struct sx_recollection){outlook->origins[t].job->id, outlook->origins[t].task,
                                         outlook->host[table->plan.node[t]], now + table->start[t]};
    }
    return 0;
}

void sx_memory_replace(struct sx_memory *memory, struct sx_memory *newer)
{
    sx_memory_clear(memory);
    *memory = *newer;
    *newer = (struct sx_memory){0};
    sx_array_sort(memory->items, memory->count, sizeof(*memory->items), by_task);
}

struct sx_precedent *sx_memory_recall(const struct sx_memory *memory,
                                      const struct sx_outlook *outlook, int host_count)
{
    const struct sx_problem *problem = outlook->problem;
    struct sx_precedent *precedent = SX_NEW(precedent, problem->task_count);
    int *node = SX_NEW(node, host_count); /* by host, plus 1 */

    if (!precedent || !node) {
        free(precedent);
        free(node);
        return NULL;
    }
    for (int n = 0; n < problem->node_count; n++)
        node[outlook->host[n]] = n + 1;
    for (int t = 0; t < problem->task_count; t++) {
        const struct sx_origin *origin = &outlook->origins[t];
        struct sx_recollection key = {origin->job ? origin->job->id : 0, origin->task};
        const struct sx_recollection *found =
            sx_array_search(&key, memory->items, memory->count, sizeof(key), by_task);

        precedent[t] = found && found->host < host_count
                           ? (struct sx_precedent){node[found->host] - 1, found->start}
                           : (struct sx_precedent){SX_NOWHERE, 0};
    }
    free(node);
    return precedent;
}

void sx_memory_clear(struct sx_memory *memory)
{
    free(memory->items);
    free(memory->waits.items);
    *memory = (struct sx_memory){0};
}
