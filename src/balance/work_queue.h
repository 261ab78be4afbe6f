#ifndef SEXTANT_BALANCE_WORK_QUEUE_H
#define SEXTANT_BALANCE_WORK_QUEUE_H

#include "balance/speed_model.h"
#include "balance/pending_set.h"
#include "balance/work_request.h"

/* Shares out a list of items among workers, and keeps account of each item. It does no I/O and
 * reads no clock. Only work_queue.c and assign.c change these structs. doc/balancing.md has the
 * policies.
 */

enum sx_policy_id {
    SX_POLICY_AUTO,
    SX_POLICY_FEEDBACK,
    SX_POLICY_RBPA,
    SX_POLICY_STATIC,
    SX_POLICIES
};

extern const char *const sx_policy_names[]; /* up to NULL */

/* The size of an item that an earlier run has done. NaN is an unknown size. */
#define SX_ALREADY_DONE (-1.0F)

/* Seconds after which workers that have not come are no longer waited for. */
#define SX_JOIN_TIMEOUT_S 10.0

struct sx_work_queue_opts {
    int policy;  /* an enum sx_policy_id */
    int workers; /* that are expected; they are numbered from 0 */
    int retries;
    double batch_s; /* the length of a batch of tiny items: much more than a request costs */
    double usual_s_per_size; /* the seconds that a unit of size took in an earlier run, or 0 */
};

enum sx_worker_state {
    SX_WORKER_EXPECTED,
    SX_WORKER_PRESENT,
    SX_WORKER_GONE,
};

struct sx_worker {
    enum sx_worker_state state;
    struct sx_speed_filter filter;
    int *held, held_count;
    struct sx_work_cost held_cost;
    double since, deadline; /* when it began on those, and when its time is up */
    int last_batch;
    int cursor; /* static: none of its items before this one is free */
    int done;
    double size, busy; /* of the items that it has done */
};

struct sx_work_item {
    uint8_t state, failures, worker_deaths;
};

struct sx_work_queue {
    struct sx_work_queue_opts opts;
    int count, done, failed;
    float *sizes; /* over their mean */
    double mean_size, largest_measured;
    struct sx_work_item *items;
    struct sx_pending_set pending;
    struct sx_work_cost free_cost;
    struct sx_retry {
        int item, worker; /* on which it failed */
    } * retries;
    int retry_count;
    int cursor; /* no item before this one is free */
    struct sx_speed_model speed_model;
    struct sx_worker *workers;
    struct sx_policy_worker *forecasts; /* room for auto's work, one for each worker */
    int present, joined;
    double began, ended;
};

/* Takes over sizes, even if it fails. The caller owns the result. NULL means ENOMEM. */
struct sx_work_queue *sx_work_queue_create(float *sizes, int count,
                                           const struct sx_work_queue_opts *opts, double now);
void sx_work_queue_destroy(struct sx_work_queue *queue);

/* A worker joins, or joins again. slowdown is what history says of it, or NaN. */
void sx_work_queue_join(struct sx_work_queue *queue, int worker, double slowdown);

/* A worker is gone, and its items are free again. An item that three workers held when they died
 * fails. */
void sx_work_queue_drop(struct sx_work_queue *queue, int worker, bool died, double now);

/* Takes in a present worker's report, and answers it. more_will_join says that workers who have
 * not joined yet surely will. Returns 0, or -1 (ENOMEM), after which the request can be repeated.
 */
int sx_work_queue_assign(struct sx_work_queue *queue, int worker,
                         const struct sx_work_request *request, bool more_will_join, double now,
                         struct sx_work_reply *reply);

/* Fills in the counts and, as at the end, the first items that failed or are left. */
void sx_work_queue_summarise(const struct sx_work_queue *queue, struct sx_work_reply *reply);

static inline bool sx_work_queue_finished(const struct sx_work_queue *queue)
{
    return queue->done + queue->failed == queue->count;
}

enum sx_item_state {
    SX_ITEM_FREE,
    SX_ITEM_HELD,
    SX_ITEM_TO_RETRY,
    SX_ITEM_DONE,
    SX_ITEM_FAILED,
};

/* For what was saved: an item is done or has failed; a worker has these items, if they are free.
 * sx_work_queue_hold() returns 0, or -1 (ENOMEM). */
void sx_work_queue_finish_item(struct sx_work_queue *queue, int item, enum sx_item_state state,
                               double now);
int sx_work_queue_hold(struct sx_work_queue *queue, int worker, const struct sx_batch *batch,
                       double now);

/* Makes the failed items free again. */
void sx_work_queue_retry_failed(struct sx_work_queue *queue);

/* For assign.c. sx_work_queue_report() returns 0, or -1 (ENOMEM). */
int sx_work_queue_report(struct sx_work_queue *queue, int worker,
                         const struct sx_work_request *request, double now);
void sx_work_queue_set_state(struct sx_work_queue *queue, int item, enum sx_item_state state);

#endif
