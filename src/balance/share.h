#ifndef SEXTANT_SHARE_H
#define SEXTANT_SHARE_H

#include "balance/gauge.h"
#include "balance/pile.h"
#include "balance/turn.h"

/* Shares out a list of items among workers, and keeps account of each item. It does no I/O and
 * reads no clock. Only share.c and deal.c change these structs. doc/balancing.md has the policies.
 */

enum sx_sharing {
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
#define SX_LATECOMERS 10.0

struct sx_pact {
    int policy;  /* an enum sx_sharing */
    int workers; /* that are expected; they are numbered from 0 */
    int retries;
    double turn_seconds; /* the length of a batch of tiny items: much more than a turn costs */
    double usual;        /* the seconds that a unit of size took in an earlier run, or 0 */
};

enum sx_presence {
    SX_EXPECTED,
    SX_PRESENT,
    SX_GONE,
};

struct sx_worker {
    enum sx_presence presence;
    struct sx_dial dial;
    int *held, held_count;
    struct sx_cost held_cost;
    double since, deadline; /* when it began on those, and when its time is up */
    int last_batch;
    int cursor; /* static: none of its items before this one is free */
    int done;
    double size, busy; /* of the items that it has done */
};

struct sx_item {
    uint8_t state, failures, losses;
};

struct sx_share {
    struct sx_pact pact;
    int count, done, failed;
    float *sizes; /* over their mean */
    double mean_size, largest_measured;
    struct sx_item *items;
    struct sx_pile pile;
    struct sx_cost free_cost;
    struct sx_retry {
        int item, worker; /* on which it failed */
    } * retries;
    int retry_count;
    int cursor; /* no item before this one is free */
    struct sx_gauge gauge;
    struct sx_worker *workers;
    struct sx_runner *prospects; /* room for auto's work, one for each worker */
    int present, joined;
    double began, ended;
};

/* Takes over sizes, even if it fails. The caller owns the result. NULL means ENOMEM. */
struct sx_share *sx_share_create(float *sizes, int count, const struct sx_pact *pact, double now);
void sx_share_destroy(struct sx_share *share);

/* A worker comes, or comes back. slowdown is what history says of it, or NaN. */
void sx_share_join(struct sx_share *share, int worker, double slowdown);

/* A worker is gone, and its items are free again. An item with which three have died fails. */
void sx_share_drop(struct sx_share *share, int worker, bool died, double now);

/* Takes in a present worker's report, and answers it. relief says that workers who have not come
 * yet surely will. Returns 0, or -1 (ENOMEM) after which the turn can be taken again. */
int sx_share_turn(struct sx_share *share, int worker, const struct sx_turn *turn, bool relief,
                  double now, struct sx_grant *grant);

/* Fills in the counts and, as at the end, the first items that failed or are left. */
void sx_share_conclude(const struct sx_share *share, struct sx_grant *grant);

static inline bool sx_share_finished(const struct sx_share *share)
{
    return share->done + share->failed == share->count;
}

enum sx_item_state {
    SX_ITEM_FREE,
    SX_ITEM_HELD,
    SX_ITEM_TO_RETRY,
    SX_ITEM_DONE,
    SX_ITEM_FAILED,
};

/* For what was saved: an item is done or has failed; a worker has these items, if they are free.
 * sx_share_hold() returns 0, or -1 (ENOMEM). */
void sx_share_settle(struct sx_share *share, int item, enum sx_item_state state, double now);
int sx_share_hold(struct sx_share *share, int worker, const struct sx_batch *batch, double now);

/* Makes the failed items free again. */
void sx_share_reopen(struct sx_share *share);

/* For deal.c. sx_share_report() returns 0, or -1 (ENOMEM). */
int sx_share_report(struct sx_share *share, int worker, const struct sx_turn *turn, double now);
void sx_share_move(struct sx_share *share, int item, enum sx_item_state state);

#endif
