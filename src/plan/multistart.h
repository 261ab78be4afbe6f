#ifndef SEXTANT_PLAN_MULTISTART_H
#define SEXTANT_PLAN_MULTISTART_H

#include "plan/search_worker.h"

/* Randomised list scheduling: perturbed ranks, PEFT's look-ahead, and a bias toward the node types
 * on which a task is cheapest. Read-only once created. */
struct sx_multistart;

/* The caller owns the result, and the problem must outlive it. NULL means ENOMEM. */
struct sx_multistart *sx_multistart_create(const struct sx_problem *problem);
void sx_multistart_destroy(struct sx_multistart *multistart);

/* Compares schedules with the worker's best plan, which must exist. Each has parameters near those
 * of the last improvement. Stops at the deadline, or after a long run with no improvement.
 * Returns 0, or -1 (ENOMEM). */
int sx_multistart_run(const struct sx_multistart *multistart, struct sx_search_worker *worker,
                      double deadline);

#endif
