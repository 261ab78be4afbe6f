#ifndef SEXTANT_PIPELINE_DISPATCH_H
#define SEXTANT_PIPELINE_DISPATCH_H

#include "pipeline/idle_wait.h"

/* Turns one pipeline's plan into orders for the sched plugin, and takes the room for the tasks
 * that are to start. Its wait, if any, goes from the last round's to this one's. Returns 0, or -1
 * (ENOMEM). */
int sx_dispatch(struct sx_cluster *cluster, int pipeline, const struct sx_pipeline_problem *input,
                const struct sx_timed_schedule *timed, const struct sx_idle_waits *last_waits,
                struct sx_idle_waits *waits, struct sx_placements *placements);

#endif
