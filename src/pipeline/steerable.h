#ifndef SEXTANT_STEERABLE_H
#define SEXTANT_STEERABLE_H

#include "pipeline/outlook.h"
#include "plan/timetable.h"

/* Of one pipeline in one round. Each costs slurmctld a job record, made under its lock. */
enum {
    SX_MAX_STARTS = 128
};

/* False if the pipeline is better left to Slurm for this round, whatever its plan. */
bool sx_is_steerable(const struct sx_cluster *cluster, int pipeline,
                     const struct sx_outlook *outlook, const struct sx_timetable *table);

#endif
