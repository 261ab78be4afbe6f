#ifndef SEXTANT_PREDICT_NOOP_H
#define SEXTANT_PREDICT_NOOP_H

#include "predict/sample.h"

/* Finds the runs that did nothing, such as a rerun that found its results and left. */

/* Drops them from a kind's samples, which are oldest first. If they have gone on for so long that
 * the job must have become that quick, drops its earlier runs instead. Returns the number left,
 * which is at least one, or -1 (ENOMEM). */
int sx_noop_drop(struct sx_sample *samples, int count, const struct sx_fit_prior *prior);

#endif
