#ifndef SEXTANT_SIM_PROBLEM_SIM_H
#define SEXTANT_SIM_PROBLEM_SIM_H

#include "plan/problem.h"

struct sx_engine;

/* Runs a planner's problem in the simulator, as one pipeline with a job for each task. Slurm acts
 * with no delay. A task that starts before its parents' data has arrived waits on its node. */
struct sx_problem_sim {
    const struct sx_problem *problem; /* sealed */
    const float *factor;              /* by task: its run time over its mean */
    const double *priority;           /* by task: the higher is submitted first, parents aside */
    const int *weight;                /* by node; with NULL, Slurm prefers them in their order */
    /* Sextant manages the pipeline with this new engine, which is first taught a history of each
     * task. The problem then has no running tasks. NULL gives stock Slurm. */
    struct sx_engine *engine;
};

/* The makespan. NaN on failure (ENOMEM). */
double sx_problem_sim_run(const struct sx_problem_sim *options);

#endif
