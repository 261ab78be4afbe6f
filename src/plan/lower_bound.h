#ifndef SEXTANT_PLAN_LOWER_BOUND_H
#define SEXTANT_PLAN_LOWER_BOUND_H

struct sx_problem;

/* Prices a second of a slot of each type, so that all slots together cost 1 a second and the
 * work is as dear as can be, even with every task on its cheapest type. These are the dual
 * values of sharing out the work as a fluid: a task that runs where it is not cheapest wastes
 * the difference. Returns 0, or -1 (ENOMEM). */
int sx_lower_bound_prices(const struct sx_problem *problem, int rounds, double *price);

/* What the task costs on its cheapest type. */
double sx_lower_bound_task_cost(const struct sx_problem *problem, const double *price, int task);

/* A time that no plan beats when tasks take their mean run times. -1 means ENOMEM. */
double sx_lower_bound_makespan(const struct sx_problem *problem);

#endif
