#ifndef SEXTANT_PLAN_MCS_H
#define SEXTANT_PLAN_MCS_H

#include "plan/plan.h"

/* MCS-HEFT as published: HEFT's plan for the mean run times and for each of 1,000 draws, of which
 * the one with the lowest mean makespan over 30 further draws wins. Returns 0, or -1 (ENOMEM). */
int sx_mcs_heft(const struct sx_problem *problem, const struct sx_plan_options *options,
                struct sx_schedule *out);

#endif
