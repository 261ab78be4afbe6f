#ifndef SEXTANT_ENGINE_STAGE_CACHE_H
#define SEXTANT_ENGINE_STAGE_CACHE_H

#include "engine/state.h"

/* The records of the stages that are in the snapshot: which pipeline each belongs to, and its
 * inputs. They are written through to storage, as is each pipeline's first plan. */

/* Finds the pipelines of the engine's new snapshot, with the ties that earlier snapshots showed,
 * and records what is new. Returns 0, or -1 (ENOMEM). */
int sx_stage_cache_update(struct sx_engine *engine);

/* Reads a record, but for its name, from the cache or from storage. False if there is none. */
bool sx_stage_cache_find(struct sx_engine *engine, int64_t id, struct sx_stage_record *record);

/* Marks the pipeline's arrays whose finished tasks have been much slower than the history said. The
 * model takes that for the array's own effect on all types, but the history may as well be wrong
 * about the types. The mark stays, as quick tasks on another type would hide the effect again.
 * type is any of the model's. */
void sx_stage_cache_check_history(struct sx_engine *engine, int pipeline, int type);

/* Stores the plan if it is the first that has all the pipeline's stages and trusted estimates. */
void sx_stage_cache_save_plan(struct sx_engine *engine, int pipeline,
                              const struct sx_pipeline_problem *problem,
                              const struct sx_timed_schedule *schedule);

void sx_stage_cache_clear(struct sx_engine *engine);

#endif
