#ifndef SEXTANT_PIPELINE_MANAGEABLE_H
#define SEXTANT_PIPELINE_MANAGEABLE_H

#include "pipeline/pipeline_plan.h"

/* Of one pipeline in one cycle. Each costs slurmctld a job record, made under its lock. */
enum {
    SX_MAX_STARTS = 128
};

/* False if the pipeline is better left to Slurm for this cycle. */
bool sx_pipeline_is_manageable(const struct sx_pipeline_plan *plan);

#endif
