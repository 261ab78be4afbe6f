#ifndef SEXTANT_PIPELINE_DISPATCH_H
#define SEXTANT_PIPELINE_DISPATCH_H

#include "job/placement.h"
#include "pipeline/idle_wait.h"

/* Adds the placements for one pipeline's plan, and allocates the cluster's resources to the tasks
 * that are to start. Its idle wait, if any, goes from the last cycle's list to this one's.
 * Returns 0, the enum sx_obstacle for which it leaves the pipeline to Slurm, or -1 (ENOMEM). */
int sx_dispatch(struct sx_cluster *cluster, int pipeline, const struct sx_pipeline_problem *input,
                const struct sx_timed_schedule *timed, const struct sx_idle_waits *last_waits,
                struct sx_idle_waits *waits, struct sx_placements *placements);

#endif
