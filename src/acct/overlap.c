#include "acct/overlap.h"

#include <math.h>
#include <stdlib.h>

#include "common/array.h"

struct step_event {
    double time;
    float memory, tasks; /* negative at a step's end */
};

/* Times are whole seconds, so a step that starts as another ends is taken to follow it. */
static int by_time(const void *left, const void *right)
{
    const struct step_event *a = left, *b = right;

    if (a->time != b->time)
        return a->time < b->time ? -1 : 1;
    return (a->tasks > b->tasks) - (a->tasks < b->tasks);
}

int sx_overlap_of(const struct sx_step_span *spans, int count, struct sx_overlap *overlap)
{
    struct step_event *events = SX_NEW(events, 2 * (size_t)count);
    double memory = 0, tasks = 0, max_tasks = 0;
    size_t used = 0;

    *overlap = (struct sx_overlap){0};
    if (!events)
        return -1;
    for (const struct sx_step_span *span = spans; span < spans + count; span++) {
        if (span->end >= span->start) {
            events[used++] = (struct step_event){
                .time = span->start, .memory = span->memory, .tasks = span->tasks};
            events[used++] = (struct step_event){.time = fmax(span->end, span->start + 0.5),
                                                 .memory = -span->memory,
                                                 .tasks = -span->tasks};
        } else {
            overlap->memory += span->memory;
            overlap->tasks += span->tasks;
        }
    }
    sx_array_sort(events, used, sizeof(*events), by_time);
    for (size_t i = 0; i < used; i++) {
        overlap->timed_memory = fmax(overlap->timed_memory, memory += events[i].memory);
        max_tasks = fmax(max_tasks, tasks += events[i].tasks);
    }
    overlap->memory += overlap->timed_memory;
    overlap->tasks += max_tasks;
    free(events);
    return 0;
}
