#ifndef SEXTANT_SIM_SAVINGS_TRACKER_H
#define SEXTANT_SIM_SAVINGS_TRACKER_H

#include "engine/engine.h"

/* Follows an engine's pipelines, to estimate what each has gained over stock Slurm once it has
 * ended. doc/scheduling.md gives the method. Not thread-safe. */
struct sx_savings_tracker;
struct sx_tracked_pipeline;

/* Reads finished runs, with the contract of sx_store_find_run(). */
typedef int sx_savings_tracker_find_run(struct sx_store *store, const struct sx_run *wanted,
                                        sx_run_visitor *visit, void *context, struct sx_error *err);

/* The timer gives seconds that never jump, and only cuts work short. The engine and the store must
 * outlive the result, which the caller owns. NULL means ENOMEM. */
struct sx_savings_tracker *sx_savings_tracker_create(struct sx_engine *engine,
                                                     double (*timer)(void),
                                                     sx_savings_tracker_find_run *find_run,
                                                     struct sx_store *store);
void sx_savings_tracker_destroy(struct sx_savings_tracker *tracker);

/* After each of the engine's cycles, with its answer. It copies the pipelines that are new. */
void sx_savings_tracker_update(struct sx_savings_tracker *tracker,
                               const struct sx_placements *placements);

/* Takes out a pipeline that has ended, together with its runs; or returns NULL. */
struct sx_tracked_pipeline *sx_savings_tracker_take_ended(struct sx_savings_tracker *tracker);

/* Simulates such a pipeline, and frees it. This is the slow part, and it uses neither the tracker
 * nor the engine. False on failure. */
bool sx_savings_tracker_evaluate(struct sx_tracked_pipeline *pipeline, struct sx_gain *gain);

#endif
