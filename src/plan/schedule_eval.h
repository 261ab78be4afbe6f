#ifndef SEXTANT_PLAN_SCHEDULE_EVAL_H
#define SEXTANT_PLAN_SCHEDULE_EVAL_H

#include "plan/kernel.h"
#include "plan/problem.h"
#include "plan/schedule.h"

/* Computes a fixed schedule's times from given run times.
 * Holds one thread's working memory. */
struct sx_schedule_eval;

/* The outcome of a block of draws. */
struct sx_schedule_eval_result {
    float makespan[SX_LANES];
    float total_end[SX_LANES]; /* the sum of all tasks' ends */
};

/* The caller owns the result, and the problem must outlive it. NULL means ENOMEM. */
struct sx_schedule_eval *sx_schedule_eval_create(const struct sx_problem *problem,
                                                 enum sx_kernel kernel);
void sx_schedule_eval_destroy(struct sx_schedule_eval *eval);

/* Sets the schedule that the calls below evaluate. */
void sx_schedule_eval_load(struct sx_schedule_eval *eval, const struct sx_schedule *schedule);

/* Evaluates the first `draws` columns of factor[task][SX_LANES], in single precision. */
void sx_schedule_eval_block(struct sx_schedule_eval *eval, const float *factor, int draws,
                            struct sx_schedule_eval_result *out);

/* Evaluates one draw in double precision and returns its makespan. factor is by task, or NULL for
 * the mean run times. start and end receive each task's times. */
double sx_schedule_eval_exact(struct sx_schedule_eval *eval, const float *factor, double *start,
                              double *end);

#endif
