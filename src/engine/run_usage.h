#ifndef SEXTANT_ENGINE_RUN_USAGE_H
#define SEXTANT_ENGINE_RUN_USAGE_H

#include "classify/curves.h"
#include "engine/engine.h"

/* From the sampler's steps to a run's class and its peak memory. */

/* Checks a step's usage and curves, and fills in its class and its type. Returns 0, or -1 (EINVAL).
 */
int sx_run_usage_classify_step(struct sx_engine *engine, struct sx_step *step,
                               const struct sx_curves *curves, struct sx_error *err);

/* Adds what the stored steps show to a run that has accounting's figures. Its peak is that of its
 * fullest node, with steps that overlap added up. If the steps cannot be read, it stays as it is.
 */
void sx_run_usage_add_steps(struct sx_engine *engine, struct sx_run *run);

#endif
