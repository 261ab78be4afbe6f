#ifndef SEXTANT_PLAN_SEARCH_WORKER_H
#define SEXTANT_PLAN_SEARCH_WORKER_H

#include "plan/list_sched.h"
#include "plan/noise.h"
#include "plan/plan.h"
#include "plan/schedule_eval.h"

/* Compares plans on common random numbers, and drops a plan as soon as it is not ahead. That loses
 * some good plans, but leaves time to try more, which gives better results. */

enum {
    SX_MAX_BLOCKS = 16
};

/* The common random numbers. Read-only once filled. */
struct sx_search_draws {
    int blocks;
    float *factor; /* [block][task][SX_LANES] */
};

/* A plan, and its cost in each of the draws. */
struct sx_scored_plan {
    struct sx_schedule plan;
    float *cost;
    double mean;
};

/* What one thread of the search owns. */
struct sx_search_worker {
    const struct sx_problem *problem;
    const struct sx_search_draws *draws;
    struct sx_list_sched *list;
    struct sx_schedule_eval *eval;
    struct sx_scored_plan best, trial;
    uint64_t random;
    double (*clock)(void);            /* see sx_plan_options */
    bool makespan_only;               /* the cost leaves out the tasks' mean end */
    double work_s;                    /* counted so far */
    double list_work_s, block_work_s; /* of one list schedule, and of one block of draws */
};

/* Starts with no best plan. Returns 0, or -1 (ENOMEM). Clear it in either case. */
int sx_search_worker_init(struct sx_search_worker *worker, const struct sx_problem *problem,
                          const struct sx_plan_options *options, int number);

/* Accepts a zeroed worker. */
void sx_search_worker_clear(struct sx_search_worker *worker);

/* Seconds by the clock, or else of counted work. */
static inline double sx_search_worker_now(const struct sx_search_worker *worker)
{
    return worker->clock ? worker->clock() : worker->work_s;
}

/* Compares the trial plan with the best. If it is better the two are swapped, and this is true. */
bool sx_search_worker_evaluate(struct sx_search_worker *worker);

/* The same for a copy of the plan. */
bool sx_search_worker_evaluate_copy(struct sx_search_worker *worker,
                                    const struct sx_schedule *plan);

#endif
