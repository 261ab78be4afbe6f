#ifndef SEXTANT_SIMULATE_H
#define SEXTANT_SIMULATE_H

#include "plan/forecast.h"

/* Each task's end is a new plan of all that is left, so the cost grows with the square. */
enum {
    SX_MAX_SIMULATED_TASKS = 10000
};

/* Makespans of ways to run a problem, on the same draws. */
struct sx_simulation {
    struct sx_spread replanned; /* see SX_POLICY_REPLAN */
    struct sx_spread fixed_heft;
    struct sx_spread greedy;      /* see SX_POLICY_GREEDY */
    struct sx_spread clairvoyant; /* HEFT, told every run time in advance */
};

/* options->budget is for each replanning, and is always counted in work.
 * Returns 0, or -1 (ENOMEM, or E2BIG past the limit). */
int sx_simulate(const struct sx_problem *problem, const struct sx_plan_options *options, int runs,
                struct sx_simulation *out, struct sx_error *err);

#endif
