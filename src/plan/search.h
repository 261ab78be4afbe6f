#ifndef SEXTANT_PLAN_SEARCH_H
#define SEXTANT_PLAN_SEARCH_H

#include "plan/plan.h"

/* The algorithm `auto`: races HEFT, PEFT, the earlier plan and varied candidates on shared draws,
 * polishes the winner, and checks it against HEFT on fresh draws. Returns 0, or -1 (ENOMEM). */
int sx_search(const struct sx_problem *problem, const struct sx_plan_options *options,
              struct sx_schedule *out);

#endif
