#ifndef SEXTANT_SIM_SAVINGS_H
#define SEXTANT_SIM_SAVINGS_H

#include "pipeline/pipeline_problem.h"

/* What a pipeline saved over stock Slurm. Its problem is kept from when it was first known, and
 * played in Slurm's order once the tasks' real run times are in. */
struct sx_savings;

/* What became of a task. */
struct sx_savings_run {
    const char *node;
    double seconds, end;
};

/* False if the task has not ended. */
typedef bool sx_savings_run_lookup(void *context, int64_t id, int task, struct sx_savings_run *run);

struct sx_savings_result {
    double stock_s; /* seconds in Slurm's order, with the real run times */
    double plan_s;  /* the same for the first plan */
    double real_s;  /* from the outlook's time to the last end */
};

/* Plans the outlook, which was made at the given time, and takes over its problem. The caller owns
 * the result. NULL if some run times are guesses, or for ENOMEM. */
struct sx_savings *sx_savings_create(struct sx_pipeline_problem *input, double now);

/* Accepts NULL. */
void sx_savings_destroy(struct sx_savings *savings);

/* False if a task has no run yet, or for ENOMEM. It may be tried again until it succeeds. */
bool sx_savings_evaluate(struct sx_savings *savings, sx_savings_run_lookup *lookup, void *context,
                         struct sx_savings_result *out);

#endif
