#ifndef SEXTANT_SIM_WORLD_H
#define SEXTANT_SIM_WORLD_H

#include "plan/plan.h"

/* An imaginary cluster that runs a problem with drawn run times. A policy decides what starts
 * where, and learns a run time only when the task ends. The problem must have no running tasks. */

/* The first plan, which has none to start from, gets this many times a replanning's budget. */
enum {
    SX_FIRST_PLAN_EFFORT = 25
};

enum sx_world_policy {
    SX_WORLD_REPLAN, /* the daemon's: plan what is left, start what is due, and do so again */
    SX_WORLD_GREEDY, /* never idle: ready tasks go by HEFT's rank, each to its best free node */
};

/* factor is by task. options are those of each replanning. Returns the makespan, or -1 (ENOMEM). */
double sx_world_run(const struct sx_problem *problem, const float *factor,
                    enum sx_world_policy policy, const struct sx_plan_options *options);

#endif
