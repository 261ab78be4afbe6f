#ifndef SEXTANT_PIPELINE_MANAGEABLE_H
#define SEXTANT_PIPELINE_MANAGEABLE_H

#include "pipeline/pipeline_problem.h"
#include "plan/timed_schedule.h"

/* Of one pipeline in one round. Each costs slurmctld a job record, made under its lock. */
enum {
    SX_MAX_STARTS = 128
};

/* False if the pipeline is better left to Slurm for this round, whatever its plan. */
bool sx_pipeline_is_manageable(const struct sx_cluster *cluster, int pipeline,
                               const struct sx_pipeline_problem *input,
                               const struct sx_timed_schedule *timed);

#endif
