#ifndef SEXTANT_VARIETY_H
#define SEXTANT_VARIETY_H

#include "plan/race.h"

/* Varied list schedules: perturbed ranks, PEFT's foresight, and a bias toward the node types on
 * which a task is cheapest. Read-only once created. */
struct sx_variety;

/* The caller owns the result, and the problem must outlive it. NULL means ENOMEM. */
struct sx_variety *sx_variety_create(const struct sx_problem *problem);
void sx_variety_destroy(struct sx_variety *variety);

/* Races schedules against the runner's best plan, which must exist, drawing each from near the
 * last winner's recipe. Stops at the deadline, or when they no longer win.
 * Returns 0, or -1 (ENOMEM). */
int sx_variety_explore(const struct sx_variety *variety, struct sx_runner *runner, double deadline);

#endif
