#ifndef SEXTANT_SAVINGS_H
#define SEXTANT_SAVINGS_H

#include "pipeline/outlook.h"

/* What a pipeline saved over stock Slurm. Its problem is kept from when it was first known, and
 * played in Slurm's order once the tasks' real run times are in. */
struct sx_savings;

/* What became of a task. */
struct sx_task_run {
    const char *node;
    double seconds, end;
};

/* False if the task has not ended. */
typedef bool sx_task_run_lookup(void *context, int64_t id, int task, struct sx_task_run *run);

struct sx_settlement {
    double stock; /* seconds in Slurm's order, with the real run times */
    double plan;  /* the same for the first plan */
    double real;  /* from the outlook's time to the last end */
};

/* Plans the outlook, which was made at the given time, and takes over its problem. The caller owns
 * the result. NULL if some run times are guesses, or for ENOMEM. */
struct sx_savings *sx_savings_create(struct sx_outlook *outlook, double now);

/* Accepts NULL. */
void sx_savings_destroy(struct sx_savings *savings);

/* False if a task has no run yet, or for ENOMEM. It may be tried again until it succeeds. */
bool sx_savings_settle(struct sx_savings *savings, sx_task_run_lookup *lookup, void *context,
                       struct sx_settlement *out);

#endif
