#ifndef SEXTANT_PIPELINE_IDLE_WAIT_H
#define SEXTANT_PIPELINE_IDLE_WAIT_H

#include "pipeline/pipeline_problem.h"
#include "plan/timed_schedule.h"

/* When a task may wait for a better host, beside one that has room. A wrong choice among free hosts
 * costs little, but a wait can cost everything. doc/scheduling.md gives the rules and the reasons.
 */

/* One pipeline's wait. It lasts until one of its tasks starts or ends. */
struct sx_idle_wait {
    uint64_t running; /* a hash of the pipeline's running tasks */
    double since;
    double planned; /* seconds from then until the plan's next start or end */
    double late;    /* and until one of the tasks that run is later than 19 in 20 would be */

    /* What it rests on in this round: nobody else wants the hosts; or, within so many seconds, more
     * slots will come free than the pipeline has tasks ready, and nobody is ahead of it. */
    bool alone;
    double turnover;
};

/* Starts zeroed. */
struct sx_idle_waits {
    struct sx_idle_wait *items;
    int count;
};

/* A pipeline and its plan. */
struct sx_pipeline_plan {
    struct sx_cluster *cluster;
    int pipeline;
    const struct sx_pipeline_problem *input;
    const struct sx_timed_schedule *timed;
};

/* Judges whether the pipeline's tasks that are still ready may wait. Its wait goes on from the last
 * round's, or begins, and is added to this round's. *wait receives it until the next call, or NULL
 * if there is none. Returns 0, or -1 (ENOMEM). */
int sx_idle_wait_update(const struct sx_pipeline_plan *plan, int ready,
                        const struct sx_idle_waits *last, struct sx_idle_waits *current,
                        const struct sx_idle_wait **wait);

enum sx_idle_wait_reason {
    SX_IDLE_WAIT_NEVER,
    SX_IDLE_WAIT_UNCONTESTED, /* it ends when another job comes */
    SX_IDLE_WAIT_TURNOVER,
};

/* Why a task may pass over a slot in which it would take so many seconds. wait may be NULL. */
enum sx_idle_wait_reason sx_idle_wait_reason_for(const struct sx_idle_wait *wait,
                                                 const struct sx_pipeline_plan *plan, int task,
                                                 double seconds);

#endif
