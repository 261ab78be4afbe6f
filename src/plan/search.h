#ifndef SEXTANT_PLAN_SEARCH_H
#define SEXTANT_PLAN_SEARCH_H

#include "plan/plan.h"

/* The algorithm `auto`. It compares HEFT's plan, PEFT's, the hints and randomised list schedules on
 * common random numbers, and improves the best by local search. Returns its counted work in
 * seconds, or -1 (ENOMEM). */
double sx_search(const struct sx_problem *problem, const struct sx_plan_options *options,
                 struct sx_schedule *out);

#endif
