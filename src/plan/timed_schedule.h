#ifndef SEXTANT_PLAN_TIMED_SCHEDULE_H
#define SEXTANT_PLAN_TIMED_SCHEDULE_H

#include "plan/plan.h"

/* A plan, and its times when every task takes its mean run time. */
struct sx_timed_schedule {
    struct sx_schedule plan; /* its order is by start */
    double *start, *end;     /* by task */
    double makespan;
    double work_s; /* what sx_plan() returned */
    /* The chain of dependencies behind the last end, each link being the last input to arrive.
     * Parents first. */
    int *path, path_length;
};

/* Plans a sealed problem. Returns 0, or -1 (ENOMEM). Clear the result in either case. */
int sx_timed_schedule_make(struct sx_timed_schedule *timed, const struct sx_problem *problem,
                           const struct sx_plan_options *options, struct sx_error *err);

/* Accepts a zeroed one. */
void sx_timed_schedule_clear(struct sx_timed_schedule *timed);

/* Whether the plan starts the task now. Whoever follows a plan starts just these tasks, and plans
 * again when something changes: that binds each task to its node as late as can be. */
static inline bool sx_timed_schedule_due(const struct sx_timed_schedule *timed,
                                         const struct sx_problem *problem, int task)
{
    return sx_task_movable(&problem->tasks[task]) && timed->start[task] <= 0;
}

#endif
