#ifndef SEXTANT_REPLAY_JOB_LOG_H
#define SEXTANT_REPLAY_JOB_LOG_H

#include <stdint.h>

#include "common/strtab.h"
#include "job/resources.h"
#include "job/state.h"

/* A cluster's past jobs, whichever format they were read from. Times are seconds since the epoch,
 * and what the log does not tell is NaN. */

struct sx_logged_job {
    /* What was known at its submission. */
    const char *id;                  /* as the log writes it */
    const char *cluster, *partition; /* or NULL; equal texts have equal addresses */
    int64_t uid;                     /* -1 for all jobs whose user is unknown */
    int64_t name_hash;               /* see struct sx_kind */
    bool pilot;                      /* or a session: its length says nothing of any work */
    bool of_workflow;                /* its name is one that a workflow engine gives */
    int64_t array_id;                /* of a task, or 0 */
    int task;                        /* its index in that array, or -1 */
    int task_count;                  /* 1, or the number in a range of tasks that never started */
    double submit;
    struct sx_resources request;
    bool deferred; /* it had to wait for a dependency, a begin time or a release */
    bool requeued; /* the log has an earlier attempt of it */

    /* What became of it. */
    bool wait_unknown;     /* its start, or its cancellation, is taken to be its submission */
    enum sx_state state;   /* SX_STATE_UNKNOWN if it ended, but it is not known when */
    double eligible;       /* when a deferred job could first start */
    double start, end;     /* NaN if that has not come; a job that never started may still end */
    double seconds;        /* that it ran, if it has ended */
    double cpus, nodes;    /* that it got */
    double peak_bytes;     /* on its fullest node; in SWF, as in its request, for each processor */
    const char *node_list; /* or NULL */
};

/* Starts zeroed. */
struct sx_job_log {
    struct sx_logged_job *jobs;
    int count;
    struct sx_strtab texts;
    double machine_cpus, node_cpus; /* or 0 */
    bool shows_arrays;              /* its format does */
    int bad_rows;                   /* that could not be read */
    int partial_records;            /* of jobs that also have a whole one */
};

/* Appends a job with this id, of which nothing else is known. NULL means ENOMEM. */
struct sx_logged_job *sx_job_log_add(struct sx_job_log *log, const char *id);

/* Puts the jobs in order of cluster, submission and id, whatever the order of the rows was. A
 * cluster's jobs with no time of submission come after its others. */
void sx_job_log_sort(struct sx_job_log *log);

/* The number of jobs from this one on that have its cluster and a time of submission. */
int sx_job_log_cluster_size(const struct sx_job_log *log, int first);

void sx_job_log_clear(struct sx_job_log *log);

/* A log has no scripts, so a kind is a name, and a user's jobs with no name are of one kind. */
static inline int64_t sx_logged_job_kind(const struct sx_logged_job *job)
{
    return job->name_hash ? job->name_hash : !job->pilot;
}

/* The state of a run whose log gives none, or has no word for a timeout. */
static inline enum sx_state sx_logged_job_state(const struct sx_logged_job *job,
                                                enum sx_state otherwise)
{
    return job->seconds >= job->request.time_limit_s ? SX_STATE_TIMEOUT : otherwise;
}

/* NaN unless it was free to start from its submission on, and the log tells when it did. */
static inline double sx_logged_job_wait(const struct sx_logged_job *job)
{
    return job->wait_unknown || job->deferred ? NAN : job->start - job->submit;
}

#endif
