#ifndef SEXTANT_PIPELINE_IDLE_WAIT_H
#define SEXTANT_PIPELINE_IDLE_WAIT_H

#include "pipeline/pipeline_plan.h"

/* Delay scheduling: when a task may wait for a better node, although another has room for it.
 * A wrong choice among free nodes costs little, but a wait can lose them all to other jobs.
 * doc/scheduling.md gives the rules and the reasons. */

/* One pipeline's wait. It lasts until one of its tasks starts or ends. */
struct sx_idle_wait {
    uint64_t running_hash; /* of the pipeline's running tasks */
    double since;
    double next_event_s; /* from then until the plan's next start or end */
    double late_s;       /* and until a running task passes its 95th percentile */

    /* What allows it in this cycle: no other job wants the nodes; or no job is ahead, and within
     * turnover_s more slots will come free than the pipeline has ready tasks. */
    bool uncontested;
    double turnover_s;
};

/* Starts zeroed. Its owner frees the items. */
struct sx_idle_waits {
    struct sx_idle_wait *items;
    int count;
};

/* Decides whether the pipeline's ready tasks, of which so many are left, may wait. Its wait goes on
 * from the last cycle's, or begins, and is added to this cycle's. *wait receives it until the next
 * call, or NULL if there is none. Returns 0, or -1 (ENOMEM). */
int sx_idle_wait_update(const struct sx_pipeline_plan *plan, int ready,
                        const struct sx_idle_waits *last, struct sx_idle_waits *current,
                        const struct sx_idle_wait **wait);

enum sx_idle_wait_reason {
    SX_IDLE_WAIT_NEVER,
    SX_IDLE_WAIT_UNCONTESTED, /* it ends when another job is submitted */
    SX_IDLE_WAIT_TURNOVER,
};

/* Why a task may pass over a slot in which it would take runtime_s. wait may be NULL. */
enum sx_idle_wait_reason sx_idle_wait_reason_for(const struct sx_idle_wait *wait,
                                                 const struct sx_pipeline_plan *plan, int task,
                                                 double runtime_s);

#endif
