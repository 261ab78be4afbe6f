#ifndef SEXTANT_PIPELINE_WARM_START_H
#define SEXTANT_PIPELINE_WARM_START_H

#include "pipeline/idle_wait.h"

/* What the last plans said of each task, so that the next ones can start from there.
 * Starts zeroed. */
struct sx_warm_start {
    struct sx_warm_start_entry *items;
    int count;
    struct sx_idle_waits waits;
};

/* Adds a plan that was made at the given time. Returns 0, or -1 (ENOMEM). */
int sx_warm_start_add(struct sx_warm_start *warm_start, const struct sx_pipeline_problem *input,
                      const struct sx_timed_schedule *timed, double now);

/* Moves the contents of newer to warm_start, and leaves newer empty. */
void sx_warm_start_replace(struct sx_warm_start *warm_start, struct sx_warm_start *newer);

/* Hints for the problem's tasks, in a cluster of node_count nodes. The caller frees them.
 * NULL means ENOMEM. */
struct sx_plan_hint *sx_warm_start_hints(const struct sx_warm_start *warm_start,
                                         const struct sx_pipeline_problem *input, int node_count);

void sx_warm_start_clear(struct sx_warm_start *warm_start);

#endif
