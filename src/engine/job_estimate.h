#ifndef SEXTANT_ENGINE_JOB_ESTIMATE_H
#define SEXTANT_ENGINE_JOB_ESTIMATE_H

#include "engine/job_advice.h"
#include "engine/job_models.h"

/* What a prediction rests on, by its name in JSON. */
const char *sx_job_estimate_basis(const struct sx_job_query *query,
                                  const struct sx_job_prediction *prediction);

/* Adds what the nearest neighbours say of a prepared advice's job, on whatever nodes it gets. Every
 * job has this, with or without a profile. */
void sx_job_estimate_write(struct sx_engine *engine, const struct sx_job_advice *advice,
                           json_object *object);

#endif
