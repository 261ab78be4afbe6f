#ifndef SEXTANT_SEXTANT_SCORE_STEPS_H
#define SEXTANT_SEXTANT_SCORE_STEPS_H

#include "score/score.h"

/* The output of `sextant score --run`: a line for each step of the runs and loops that were asked
 * for. Returns 0 or -1. */
int sx_score_steps_print(const struct sx_scorer *scorer, bool json, struct sx_error *err);

#endif
