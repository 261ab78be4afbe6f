#ifndef SEXTANT_REPLAY_REPLAY_H
#define SEXTANT_REPLAY_REPLAY_H

#include "common/error.h"
#include "replay/job_log.h"

/* Feeds a log to the daemon's engine in order of time, a new engine for each cluster.
 *
 * An answer rests on what happened before the second of the job's submission, and on the requests
 * of that second that have lower ids. A start or an end within that second may have come later. */

/* What was said at a job's submission. NaN where nothing was. */
struct sx_replay_answer {
    double runtime_p50_s, runtime_p90_s;
    double memory_p50_bytes, memory_p90_bytes;
    double advised_time_s;
    double wait_p50_s, wait_p90_s;
    double last_three_runtime_s, last_three_wait_s; /* see replay/baselines.h */
    double last_three_memory_bytes;
};

/* Told the share of some work that is done. */
typedef void sx_progress_fn(double done);

/* The log must be sorted. progress may be NULL. Returns an answer for each job, for the caller to
 * free, or NULL (ENOMEM). */
struct sx_replay_answer *sx_replay(const struct sx_job_log *log, sx_progress_fn *progress,
                                   struct sx_error *err);

#endif
