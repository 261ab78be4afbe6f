#ifndef SEXTANT_PLAN_LIST_SCHED_H
#define SEXTANT_PLAN_LIST_SCHED_H

#include "plan/problem.h"
#include "plan/schedule.h"

/* List scheduling with insertion: takes tasks in an order, and puts each where it would finish
 * first, using idle gaps. Holds one thread's working memory. */
struct sx_list_sched;

/* What varies a run. Every field may be NULL. */
struct sx_list_sched_opts {
    const float *factor;   /* [task][node], multiplies the mean run time */
    const double *penalty; /* [task][type], counts as lateness when nodes are compared */
    const int *node;       /* [task], the node to use, or SX_NOWHERE to choose */
    /* [task], multiplies the run time only after the node is chosen, as in a real run. */
    const float *realised;
};

/* The caller owns the result, and the problem must outlive it. NULL means ENOMEM. */
struct sx_list_sched *sx_list_sched_create(const struct sx_problem *problem);
void sx_list_sched_destroy(struct sx_list_sched *list);

/* Schedules tasks in the order, which has parents first. Returns the makespan, or -1 (ENOMEM). */
double sx_list_sched_run(struct sx_list_sched *list, const int *order,
                         const struct sx_list_sched_opts *opts, struct sx_schedule *out);

/* The same, in the order of HEFT's upward rank, each task counting as its weight. */
double sx_list_sched_run_ranked(struct sx_list_sched *list, const double *weight,
                                const struct sx_list_sched_opts *opts, struct sx_schedule *out);

/* When a task started and ended in the last run. */
double sx_list_sched_start(const struct sx_list_sched *list, int task);
double sx_list_sched_end(const struct sx_list_sched *list, int task);

#endif
