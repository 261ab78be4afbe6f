#ifndef SEXTANT_PIPELINE_MANAGEABLE_H
#define SEXTANT_PIPELINE_MANAGEABLE_H

#include "job/obstacle.h"
#include "pipeline/pipeline_plan.h"

/* Of one pipeline in one cycle. Each costs slurmctld a job record, made under its lock. */
enum {
    SX_MAX_STARTS = 128
};

/* Why the pipeline is better left to Slurm for this cycle, if it is. */
enum sx_obstacle sx_pipeline_obstacle(const struct sx_pipeline_plan *plan);

#endif
