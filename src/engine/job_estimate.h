#ifndef SEXTANT_ENGINE_JOB_ESTIMATE_H
#define SEXTANT_ENGINE_JOB_ESTIMATE_H

#include "engine/job_advice.h"

/* Adds what the nearest neighbours say of a prepared advice's job, on whatever nodes it gets. Every
 * job has this, with or without a profile. */
void sx_job_estimate_write(struct sx_engine *engine, const struct sx_job_advice *advice,
                           json_object *object);

#endif
