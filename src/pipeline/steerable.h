#ifndef SEXTANT_PIPELINE_STEERABLE_H
#define SEXTANT_PIPELINE_STEERABLE_H

#include "pipeline/outlook.h"
#include "plan/timetable.h"

/* Of one pipeline in one round. Each costs slurmctld a job record, made under its lock. */
enum {
    SX_MAX_STARTS = 128
};

/* False if the pipeline is better left to Slurm for this round, whatever its plan. */
bool sx_pipeline_is_manageable(const struct sx_cluster *cluster, int pipeline,
                               const struct sx_pipeline_problem *outlook,
                               const struct sx_timed_schedule *table);

#endif
