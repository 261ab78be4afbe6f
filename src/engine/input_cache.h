#ifndef SEXTANT_ENGINE_INPUT_CACHE_H
#define SEXTANT_ENGINE_INPUT_CACHE_H

#include "common/json.h"
#include "job/input_set.h"
#include "job/job_key.h"

/* Jobs' inputs, decoded. */

struct sx_engine;

/* Those of a job's key.inputs, with its parents'; or NULL. They last until the next cycle. */
const struct sx_input_set *sx_engine_inputs(struct sx_engine *engine, int64_t uid, int64_t inputs);

/* Appends to a JSON array an object for each of a job's inputs. They hold paths, and so are for the
 * job's user alone. */
void sx_engine_write_inputs(struct sx_engine *engine, int64_t uid, int64_t id,
                            const struct sx_job_key *key, json_object *array);

/* Drops those that the storage has, and that nothing has asked for since the last sweep. */
void sx_input_cache_sweep(struct sx_engine *engine);

void sx_input_cache_clear(struct sx_engine *engine);

#endif
