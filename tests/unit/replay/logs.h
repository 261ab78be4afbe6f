#ifndef SEXTANT_TEST_REPLAY_LOGS_H
#define SEXTANT_TEST_REPLAY_LOGS_H

#include <stdio.h>

#include "test.h"

#include "replay/job_log.h"

#define EPOCH 1.7e9

static inline void set_run(struct sx_logged_job *job, double wait_s, double seconds)
{
    job->start = job->submit + wait_s;
    job->end = job->start + seconds;
    job->seconds = seconds;
    job->state = sx_logged_job_state(job, SX_STATE_COMPLETED);
}

/* Adds a job of one CPU and a limit of a day, which starts at once. Its id is its place. */
static inline struct sx_logged_job *add_job(struct sx_job_log *log, int64_t uid, double submit,
                                            double seconds)
{
    char id[16];

    snprintf(id, sizeof(id), "%d", log->count);

    struct sx_logged_job *job = sx_job_log_add(log, id);

    require(job);
    job->uid = uid;
    job->submit = EPOCH + submit;
    job->request.time_limit_s = 86400;
    job->request.cpus = job->cpus = job->nodes = 1;
    set_run(job, 0, seconds);
    return job;
}

#endif
