#ifndef SEXTANT_SIM_STOCK_H
#define SEXTANT_SIM_STOCK_H

#include "plan/problem.h"

/* When a pipeline would end under stock Slurm, if each task took its factor times its mean time:
 * tasks start by stage and index, each on the first node that has room. The problem's nodes are in
 * the order of their weights, and order lists its tasks by stage and index. NaN means ENOMEM. */
double sx_stock_makespan(const struct sx_problem *problem, const int *order, const float *factor);

#endif
