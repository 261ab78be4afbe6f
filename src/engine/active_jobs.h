#ifndef SEXTANT_ENGINE_ACTIVE_JOBS_H
#define SEXTANT_ENGINE_ACTIVE_JOBS_H

#include "common/hashtab.h"
#include "engine/job_models.h"
#include "engine/waits.h"
#include "job/snapshot.h"

/* The jobs that are pending or running, each with what was predicted for it at its submission. The
 * models learn from jobs that have not ended, and keep score of their predictions.
 *
 * A cycle finds the events below by comparing its snapshot with the last. A replay has no
 * snapshots, and reports them itself, in order of time. Either way sx_engine_observe() ends a job.
 */

struct sx_engine;

struct sx_active_job {
    UT_hash_handle hh;
    struct sx_task_id {
        int64_t id, task; /* -1 for a plain job, and for an array's record of many tasks */
    } id;
    int64_t uid;
    struct sx_job_key key;
    struct sx_resources request;
    int64_t partition;    /* a hash of its name, or 0 */
    int tasks;            /* that the record stands for */
    double submit, start; /* start is NaN while it is pending */
    int64_t cycle;        /* the last whose snapshot had it, or 0 */
    double left;          /* when it left the snapshots, or 0; its run may still be reported */

    struct sx_distribution runtime;  /* in seconds; always known */
    struct sx_distribution memory;   /* its peak on one node, in bytes */
    enum sx_evidence_level evidence; /* behind the run time */
    double advised_time_s;           /* in a replay, what sbatch would name; or NaN */
    struct sx_job_cases cases;
    double wait_p50_s, wait_p90_s; /* or NaN */
    struct sx_active_wait wait;
};

/* The engine owns the result, which lasts until the job leaves or ends. NULL means ENOMEM. */
const struct sx_active_job *sx_engine_job_submitted(struct sx_engine *engine,
                                                    const struct sx_job *job, double now);

/* Both ignore a job that is not known. A job leaves if it has no run, as when it is cancelled. */
void sx_engine_job_started(struct sx_engine *engine, int64_t id, int task, double now);
void sx_engine_job_left(struct sx_engine *engine, int64_t id, int task);

/* NULL if it is not known. */
const struct sx_active_job *sx_engine_active_job(const struct sx_engine *engine, int64_t id,
                                                 int task);

/* For the files of this folder. */

struct sx_active_job *sx_active_jobs_find(const struct sx_engine *engine, int64_t id, int task);

/* Follows the latest snapshot. A job that there is no memory for is left out. */
void sx_active_jobs_update(struct sx_engine *engine);

/* Teaches the job models a run, and ends its job. Returns 0, or -1 (ENOMEM). */
int sx_active_jobs_end(struct sx_engine *engine, const struct sx_run *run);

void sx_active_jobs_clear(struct sx_engine *engine);

#endif
