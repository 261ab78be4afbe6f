#ifndef SEXTANT_BALANCE_SESSION_H
#define SEXTANT_BALANCE_SESSION_H

#include "balance/coordinator.h"

/* The coordinator's own: the tasks of one job that run one line of `sextant balance`. */

struct sx_session_slot {
    struct sx_worker_id id; /* its token is 0 while the slot is free; its node is owned */
    double heard;           /* on the session's clock */
    double deadline;        /* Slurm's, since the epoch; NaN if unknown */
    double deadline_as_of;  /* the time of the snapshot that was last asked for it */
};

struct sx_session {
    struct sx_session *next;
    struct sx_coordinator *coordinator;
    int64_t number, uid;
    struct sx_worker_id first;     /* its first worker, whose options hold for all */
    bool complete;                 /* every item is done; once restored, it then has no queue */
    struct sx_session_slot *slots; /* by worker */
    struct sx_work_queue *queue;   /* NULL until all sizes have come */
    float *sizes;
    int loaded;
    int64_t loader; /* the token of the worker that sends them */
    /* The clock stands still while nobody is heard, so that no silence of the daemon's own is taken
     * for a worker's death. loader_heard and swept are on it, and touched on the steady one. */
    double clock, loader_heard, swept, touched;
    double joined; /* when the last worker did, since the epoch */
};

/* The session of that user, job, key and round, which is created if it is new.
 * NULL on failure: ENOSPC past a limit. */
struct sx_session *sx_session_get(struct sx_coordinator *coordinator, int64_t uid,
                                  const struct sx_worker_id *id, struct sx_error *err);

/* Appends items' sizes, and makes the queue once all are there. Returns 0 or -1. */
int sx_session_add_sizes(struct sx_session *session, json_object *sizes, struct sx_error *err);

/* Gives a worker its slot. Returns 0, or -1 (ENOMEM). */
int sx_session_assign_slot(struct sx_session *session, const struct sx_worker_id *id);

/* Adds the slot's worker to the queue, with what is known of its node. */
void sx_session_join(struct sx_session *session, int worker);

/* Stores a worker's slot, the items that it holds, and those that it has reported. */
void sx_session_save(struct sx_session *session, int worker, const struct sx_work_request *request);

#endif
