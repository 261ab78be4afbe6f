#ifndef SEXTANT_REPLAY_H
#define SEXTANT_REPLAY_H

#include "plan/kernel.h"
#include "plan/problem.h"
#include "plan/schedule.h"

/* Plays a schedule through with given run times. Holds one thread's working memory. */
struct sx_replay;

/* The outcome of a block of draws. */
struct sx_outcome {
    float makespan[SX_LANES];
    float total_end[SX_LANES]; /* the sum of all tasks' ends */
};

/* The caller owns the result, and the problem must outlive it. NULL means ENOMEM. */
struct sx_replay *sx_replay_create(const struct sx_problem *problem, enum sx_kernel kernel);
void sx_replay_destroy(struct sx_replay *replay);

/* Sets the schedule that the calls below play. */
void sx_replay_load(struct sx_replay *replay, const struct sx_schedule *schedule);

/* Plays the first `draws` columns of factor[task][SX_LANES], in single precision. */
void sx_replay_block(struct sx_replay *replay, const float *factor, int draws,
                     struct sx_outcome *out);

/* Plays one run in double precision and returns its makespan. factor is by task, or NULL for the
 * mean run times. start and end receive each task's times. */
double sx_replay_exact(struct sx_replay *replay, const float *factor, double *start, double *end);

#endif
