#ifndef SEXTANT_SEXTANTD_BALANCE_SESSION_H
#define SEXTANT_SEXTANTD_BALANCE_SESSION_H

#include "balance/work_queue.h"
#include "sextantd/daemon.h"

/* The tasks of one job that run one line of `sextant balance`. All calls need the daemon's lock. */

/* One worker's place. */
struct sx_worker_slot {
    struct sx_worker_id worker_id; /* its token is 0 while the place is free; its node is owned */
    double heard;                  /* on the crew's clock */
    double deadline;               /* Slurm's, since the epoch; NaN if unknown */
    int64_t snapshot;              /* the one that told it */
};

struct sx_balance_session {
    struct sx_balance_session *next;
    int64_t number, uid;
    struct sx_worker_id terms;    /* as its first member gave them */
    bool complete;                /* every item is done; after a restart there is then no share */
    struct sx_worker_slot *slots; /* by worker */
    struct sx_work_queue *queue;  /* NULL until all sizes have come */
    float *sizes;
    int loaded;
    int64_t loader; /* the token of the member who sends them */
    /* The clock stands still while nobody is heard, so that no silence of the daemon's own is taken
     * for a worker's death. loader_heard and swept are on it, and touched on the steady one. */
    double clock, loader_heard, swept, touched;
    double joined; /* when the last worker did, since the epoch */
};

/* crew_store.c. What is in memory is also in the database, from which it comes back at need. */

/* The crew of that user, job, key and round; with create, a new one if there is none.
 * NULL on failure: ENOENT if there is none, or ENOSPC past a limit. */
struct sx_balance_session *sx_balance_session_find(struct sx_daemon *daemon, int64_t uid,
                                                   const struct sx_worker_id *worker_id,
                                                   bool create, struct sx_error *err);

/* The latest crew of a job: of that user, or with -1 of any. */
struct sx_balance_session *sx_balance_session_latest(struct sx_daemon *daemon, int64_t uid,
                                                     int64_t job, struct sx_error *err);

/* Adds sizes after those that it has, and makes the share once all are there. Returns 0 or -1. */
int sx_balance_session_load(struct sx_daemon *daemon, struct sx_balance_session *session,
                            json_object *sizes, struct sx_error *err);

/* Saves a worker's place, the items that it holds, and those that it has reported. A failure is
 * only logged: the work goes on, and after a restart some items would run again. */
void sx_balance_session_save(struct sx_daemon *daemon, struct sx_balance_session *session,
                             int worker, const struct sx_work_request *request);

/* Gives a member a place. Returns 0, or -1 (ENOMEM). */
int sx_balance_session_seat(struct sx_balance_session *session,
                            const struct sx_worker_id *worker_id);

/* Frees the crews that have been silent for so many seconds. */
void sx_balance_session_evict(struct sx_daemon *daemon, double silence);

/* Deletes some that are long over. Returns 0 or -1. */
int sx_balance_session_age(struct sx_daemon *daemon, struct sx_error *err);

/* crew_speeds.c. What the model knows of the workers' nodes, and what they show. */

/* How much slower than an average node this one is for the user, or NaN. */
double sx_balance_session_slowdown(struct sx_daemon *daemon, int64_t uid, const char *node);

/* Teaches the model how the crew's node types compared, and stores that. */
void sx_balance_session_teach(struct sx_daemon *daemon, const struct sx_balance_session *session);

/* Teaches it what was stored. Returns 0 or -1. */
int sx_balance_session_recall_speeds(struct sx_daemon *daemon, struct sx_error *err);

#endif
