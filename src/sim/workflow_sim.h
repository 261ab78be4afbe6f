#ifndef SEXTANT_SIM_WORKFLOW_SIM_H
#define SEXTANT_SIM_WORKFLOW_SIM_H

#include "plan/forecast.h"

/* Each task's end is a new plan of all that is left, so the cost grows with the square. */
enum {
    SX_MAX_SIMULATED_TASKS = 10000
};

/* A workflow's makespan under four policies, on common random numbers. */
struct sx_workflow_sim {
    struct sx_forecast replanned; /* Slurm with Sextant: the engine and the sched plugin's rules */
    struct sx_forecast fixed_heft;
    struct sx_forecast
        greedy; /* stock Slurm, with tasks in HEFT's order and nodes weighted by speed */
    struct sx_forecast clairvoyant; /* HEFT, told every run time in advance */
};

/* options->budget is for each scheduling cycle, and is always counted in work.
 * Returns 0, or -1 (ENOMEM, or E2BIG past the limit). */
int sx_workflow_sim_run(const struct sx_problem *problem, const struct sx_plan_options *options,
                        int runs, struct sx_workflow_sim *out, struct sx_error *err);

#endif
