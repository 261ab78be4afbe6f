#ifndef SEXTANT_BALANCE_COORDINATOR_H
#define SEXTANT_BALANCE_COORDINATOR_H

#include "balance/work_queue.h"
#include "job/snapshot.h"

/* Answers the workers of Slurm jobs, which balance/remote_worker.c runs. A session that is in
 * memory is also in storage, from which it is restored when it is needed. Not thread-safe. Failures
 * return -1 or NULL, and fill err. */

/* The caller fills all but sessions, which starts as NULL. */
struct sx_coordinator {
    const struct sx_balance_storage *storage;
    struct sx_store *const *store; /* a repair of the database replaces it */
    /* How much slower than an average node this one is for the user, or NaN. */
    double (*slowdown)(void *context, int64_t uid, const char *node);
    /* A session has ended. For each worker: its node, and the log of its slowdown or NaN. */
    void (*measured)(void *context, int64_t uid, const char **nodes, double *effects, int count);
    /* A worker could not be saved. The work goes on, but a restart would run some items again. */
    void (*not_saved)(void *context, const struct sx_error *err);
    void *context;
    struct sx_session *sessions;
};

/* What the latest snapshot shows of a job. It has no records if it is unknown or stale. */
struct sx_coordinator_job {
    const struct sx_job *const *records;
    int count;
    double as_of;
};

/* Answers a user's message from the worker, whose id has been read from it. */
int sx_coordinator_answer(struct sx_coordinator *coordinator, int64_t uid, struct sx_worker_id *id,
                          const struct sx_coordinator_job *job, const json_object *message,
                          json_object *answer, struct sx_error *err);

/* Adds the progress of a job's latest session: that user's, or with -1 any user's. ENOENT if it has
 * none. queued says that Slurm still has the job. */
int sx_coordinator_status(struct sx_coordinator *coordinator, int64_t uid, int64_t job, bool queued,
                          json_object *answer, struct sx_error *err);

/* Frees the sessions that have been silent for so many seconds; with -INFINITY, all. */
void sx_coordinator_evict(struct sx_coordinator *coordinator, double silence_s);

#endif
