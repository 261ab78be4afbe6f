#ifndef SEXTANT_PREDICT_NOOP_H
#define SEXTANT_PREDICT_NOOP_H

#include "predict/sample.h"

/* Removes one class of outliers from a kind's samples, which are oldest first: runs that did
 * nothing, such as a rerun that found its results and exited. If such runs go on for so long that
 * the job must have become that fast, it removes the earlier runs instead. Returns the number left,
 * which is at least one, or -1 (ENOMEM). */
int sx_noop_drop(struct sx_sample *samples, int count, const struct sx_fit_prior *prior);

#endif
