#ifndef SEXTANT_SIM_SAVINGS_H
#define SEXTANT_SIM_SAVINGS_H

#include "pipeline/pipeline_problem.h"

/* What a pipeline saved over stock Slurm. Its problem is kept from when it was first known, and
 * simulated under stock Slurm once the tasks' real run times are in. */
struct sx_savings;

/* What became of a task. */
struct sx_savings_run {
    const char *node;
    double seconds, end;
};

/* False if the task has not ended. */
typedef bool sx_savings_run_lookup(void *context, int64_t id, int task, struct sx_savings_run *run);

/* Makespans from the problem's time on, with the real run times. */
struct sx_savings_result {
    double stock_s; /* simulated under stock Slurm */
    double plan_s;  /* if the first plan had been followed */
    double real_s;
};

/* Takes over the input's problem, which was made at the time now. The caller owns the result.
 * NULL if the input is not trusted, or for ENOMEM. */
struct sx_savings *sx_savings_create(struct sx_pipeline_problem *input, double now);

/* Accepts NULL. */
void sx_savings_destroy(struct sx_savings *savings);

/* Looks up the tasks' runs. False if one has none yet; a later call goes on from there. */
bool sx_savings_collect(struct sx_savings *savings, sx_savings_run_lookup *lookup, void *context);

/* Call it once, after all runs are collected. It plans and simulates, which takes milliseconds,
 * and uses nothing but the savings. False for ENOMEM. */
bool sx_savings_simulate(struct sx_savings *savings, struct sx_savings_result *out);

#endif
