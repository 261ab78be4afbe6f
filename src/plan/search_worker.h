#ifndef SEXTANT_PLAN_SEARCH_WORKER_H
#define SEXTANT_PLAN_SEARCH_WORKER_H

#include "plan/list_sched.h"
#include "plan/noise.h"
#include "plan/plan.h"
#include "plan/schedule_eval.h"

/* Compares plans on shared draws, and gives up on one as soon as it is not ahead. That loses some
 * good plans, but measures better than patience, as it leaves time to try more. */

enum {
    SX_MAX_BLOCKS = 16
};

/* A set of draws, read-only once filled. */
struct sx_search_draws {
    int blocks;
    float *factor; /* [block][task][SX_LANES] */
};

/* A plan, and its cost in each draw of a course. */
struct sx_scored_plan {
    struct sx_schedule plan;
    float cost[SX_MAX_BLOCKS * SX_LANES];
    double mean;
};

/* One line of search: its best plan, its working memory and its clock. */
struct sx_search_worker {
    const struct sx_problem *problem;
    const struct sx_search_draws *draws;
    struct sx_list_sched *list;
    struct sx_schedule_eval *eval;
    struct sx_scored_plan best, trial;
    uint64_t random;
    bool counted;                     /* see sx_plan_options */
    bool makespan_only;               /* early ends of other tasks count for nothing */
    double work_s;                    /* estimated seconds so far */
    double list_work_s, block_work_s; /* estimates for one list schedule, and one block of draws */
};

/* Draws as many blocks as the budget can use. Returns 0, or -1 (ENOMEM). Free its factor. */
int sx_search_draws_init(struct sx_search_draws *draws, const struct sx_search_worker *worker,
                         const struct sx_noise *noise, double budget, uint64_t seed);

/* Starts with no best plan. Returns 0, or -1 (ENOMEM). Clear it in either case. */
int sx_search_worker_init(struct sx_search_worker *worker, const struct sx_problem *problem,
                          const struct sx_plan_options *options, int number);
void sx_search_worker_clear(struct sx_search_worker *worker);

/* Seconds, on the clock or in estimated work. */
double sx_search_worker_now(const struct sx_search_worker *worker);

/* Races the trial plan against the best. If it wins the two change places, and this is true. */
bool sx_search_worker_evaluate(struct sx_search_worker *worker);

/* Races a copy of the plan. */
bool sx_search_worker_evaluate_copy(struct sx_search_worker *worker,
                                    const struct sx_schedule *plan);

#endif
