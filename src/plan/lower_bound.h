#ifndef SEXTANT_PLAN_LOWER_BOUND_H
#define SEXTANT_PLAN_LOWER_BOUND_H

struct sx_problem;

/* The dual values of the linear relaxation in which work may be split freely among node types.
 * price[type] is that of a slot for a second. All slots together cost 1 a second, and the prices
 * maximise the cost of the work with each task on its cheapest type, which is then a lower bound on
 * the makespan. Returns 0, or -1 (ENOMEM). */
int sx_lower_bound_prices(const struct sx_problem *problem, int rounds, double *price);

/* A time that no plan beats when tasks take their mean run times. -1 means ENOMEM. */
double sx_lower_bound_makespan(const struct sx_problem *problem);

#endif
