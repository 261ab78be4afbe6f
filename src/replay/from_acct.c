#include "replay/from_acct.h"

#include <stdlib.h>

#include "acct/values.h"
#include "common/array.h"
#include "common/hash.h"
#include "common/hostlist.h"
#include "job/kind.h"

/* slurmctld may mark a job as eligible only when a scheduler first looks at it. */
#define ELIGIBLE_SLACK_S 2

static bool copy_text(struct sx_job_log *log, const char *text, const char **out)
{
    return !text || (*out = sx_strtab_intern(&log->texts, text));
}

/* The log may be another cluster's, so a name is not looked up here. */
static int64_t uid_of(const struct sx_acct_job *record)
{
    if (record->uid < UINT32_MAX)
        return (int64_t)record->uid;
    return record->user ? (int64_t)(sx_hash_text(SX_HASH_START, record->user) >> 12) : -1;
}

/* A job that was cancelled in the queue has a start too, but no nodes. */
static bool has_started(const struct sx_acct_job *record)
{
    if (record->state == SX_STATE_PENDING)
        return false;
    if (record->elapsed_s > 0 || record->nodes)
        return true;
    if (record->outcome == SX_OUTCOME_UNFINISHED)
        return !isnan(record->start);
    return record->state != SX_STATE_CANCELLED && record->state != SX_STATE_DEADLINE &&
           record->state != SX_STATE_REVOKED;
}

static void read_times(struct sx_logged_job *job, const struct sx_acct_job *record)
{
    bool started = has_started(record), ended = record->outcome != SX_OUTCOME_UNFINISHED;
    double start = sx_either(record->start, ended ? record->end - record->elapsed_s : NAN);
    double left_queue = started ? start : ended ? sx_either(record->end, start) : INFINITY;

    /* A job may bear a Submit after its Start, if it was requeued or the clock was set back. */
    job->wait_unknown = !(left_queue >= record->submit);
    job->submit = fmin(record->submit, isinf(left_queue) ? NAN : left_queue);
    left_queue = sx_either(left_queue, job->submit);
    job->state = record->state;
    if (!started) {
        job->end = ended ? left_queue : NAN;
        job->state = ended ? SX_STATE_CANCELLED : SX_STATE_PENDING;
        return;
    }
    job->start = left_queue;
    if (!ended) {
        job->state = SX_STATE_RUNNING;
    } else if (isnan(record->elapsed_s)) {
        job->end = fmax(job->start, sx_either(record->end, job->start + job->request.time_limit_s));
        job->state = SX_STATE_UNKNOWN;
    } else {
        job->seconds = record->elapsed_s;
        job->end = fmax(record->end, job->start + job->seconds);
        job->state = job->state ? job->state : sx_logged_job_state(job, SX_STATE_COMPLETED);
    }
}

/* Returns the new job, or NULL (ENOMEM). */
static struct sx_logged_job *add(struct sx_job_log *log, const struct sx_acct_job *record,
                                 bool tells_eligible)
{
    struct sx_logged_job *job = sx_job_log_add(log, record->id);
    struct sx_kind kind = sx_kind_of(&(struct sx_submission){.name = record->name, .script = ""});

    if (!job || !copy_text(log, record->cluster, &job->cluster) ||
        !copy_text(log, record->partition, &job->partition) ||
        !copy_text(log, record->nodes, &job->node_list))
        return NULL;
    job->uid = uid_of(record);
    job->name_hash = record->name_hash;
    job->pilot = !kind.key;
    job->of_workflow = kind.opaque;
    job->array_id = record->task >= 0 || record->task_count > 1 ? record->base_id : 0;
    job->task_count = SX_MAX(record->task_count, 1);
    job->task = job->task_count > 1 ? -1 : record->task;
    job->request = record->request;
    job->request.cpus = sx_either(record->request.cpus, sx_if_positive(record->cpus));
    job->cpus = sx_either(sx_if_positive(record->cpus), job->request.cpus);
    job->nodes = record->nodes && sx_hostlist_is_single(record->nodes)
                     ? 1
                     : sx_if_positive(record->node_count);
    job->peak_bytes = sx_if_positive(sx_acct_job_node_memory(record));
    read_times(job, record);
    job->deferred = record->eligible > job->submit + ELIGIBLE_SLACK_S ||
                    (tells_eligible && isnan(record->eligible) && isnan(job->start));
    /* A begin time may lie beyond the job's cancellation. */
    if (job->deferred && !(record->eligible > job->end))
        job->eligible = record->eligible > job->start ? job->start : record->eligible;
    return job;
}

static int by_id_and_time(const void *left, const void *right)
{
    const struct sx_logged_job *a = left, *b = right;
    double first = fmax(a->start, a->submit), second = fmax(b->start, b->submit);

    if (a->id != b->id)
        return (uintptr_t)a->id < (uintptr_t)b->id ? -1 : 1;
    if (a->cluster != b->cluster)
        return (uintptr_t)a->cluster < (uintptr_t)b->cluster ? -1 : 1;
    return (first > second) - (first < second);
}

/* An id comes again after a requeue, and when Slurm's numbers have wrapped around. */
static void mark_requeues(struct sx_job_log *log)
{
    sx_array_sort(log->jobs, log->count, sizeof(*log->jobs), by_id_and_time);
    for (struct sx_logged_job *job = log->jobs + 1; job < log->jobs + log->count; job++) {
        const struct sx_logged_job *before = job - 1;

        job->requeued = job->id == before->id && job->cluster == before->cluster &&
                        job->uid == before->uid && job->name_hash == before->name_hash;
        if (job->requeued && job->submit < before->end)
            job->submit = fmin(before->end, fmin(job->start, job->end));
        if (job->requeued && job->eligible < job->submit)
            job->eligible = job->submit;
    }
}

int sx_job_log_add_acct(struct sx_job_log *log, const struct sx_acct_jobs *jobs)
{
    bool tells_eligible = false;

    for (int i = 0; i < jobs->count; i++)
        tells_eligible |= !jobs->items[i].comparison_only && !isnan(jobs->items[i].eligible);
    for (int i = 0; i < jobs->count + jobs->earlier_count; i++) {
        const struct sx_acct_job *record =
            i < jobs->count ? &jobs->items[i] : &jobs->earlier[i - jobs->count];

        if (!record->comparison_only && !add(log, record, tells_eligible))
            return -1;
    }
    log->shows_arrays |= jobs->count > 0;
    if (jobs->earlier_count > 0 && log->count > 0)
        mark_requeues(log);
    return 0;
}
