#ifndef SEXTANT_PLAN_RANK_H
#define SEXTANT_PLAN_RANK_H

struct sx_problem;

/* How much work lies ahead of each task. */

/* Each task's mean of table[task][type], over the nodes that can run it.
 * The caller frees the result. NULL means ENOMEM. */
double *sx_rank_means(const struct sx_problem *problem, const double *table);

/* The task's run time on its best type. */
double sx_rank_fastest(const struct sx_problem *problem, int task);

/* HEFT's rank: the longest path from each task's start to the end, transfers included. */
void sx_rank_upward(const struct sx_problem *problem, const double *weight, double *rank);

/* PEFT's optimistic cost table, [task][type]: the least time from the task's end on that type
 * to the pipeline's end, if no node were ever busy. The caller frees it. NULL means ENOMEM. */
double *sx_rank_optimistic(const struct sx_problem *problem);

#endif
