#include "replay/replay.h"

#include <stdio.h>
#include <stdlib.h>

#include "common/array.h"
#include "engine/active_jobs.h"
#include "engine/engine.h"
#include "replay/baselines.h"

#define FLOAT_ERROR 1e-5

enum {
    EVENTS_PER_JOB = 4,
    EVENTS_PER_PROGRESS = 1024
};

/* In the order that they take within one second. */
enum event_type {
    SUBMITTED,
    ELIGIBLE,
    ENDED,
    STARTED,
    ENDED_AT_ONCE, /* within the second of its start */
};

struct event {
    double time;
    enum event_type type;
    int job;
};

/* The replay of one cluster. */
struct replay {
    const struct sx_logged_job *jobs;
    struct sx_replay_answer *answers;
    int *ids; /* by which the engine knows the jobs, as a log's own may repeat */
    struct sx_engine *engine;
    struct sx_baselines baselines;
};

static int by_time(const void *left, const void *right)
{
    const struct event *a = left, *b = right;

    if (a->time != b->time)
        return a->time < b->time ? -1 : 1;
    return a->type != b->type ? (int)a->type - (int)b->type : a->job - b->job;
}

/* Those after the last submission change no answer, and are left out. Returns their number. */
static int list_events(const struct sx_logged_job *jobs, int job_count, struct event *events)
{
    int count = 0;

    for (int i = 0; i < job_count; i++) {
        const struct sx_logged_job *job = &jobs[i];
        const struct event own[EVENTS_PER_JOB] = {
            {job->submit, SUBMITTED, i},
            {job->eligible, ELIGIBLE, i},
            {job->start, STARTED, i},
            {job->end, job->end == job->start ? ENDED_AT_ONCE : ENDED, i}};

        for (int e = 0; e < EVENTS_PER_JOB; e++)
            if (own[e].time <= jobs[job_count - 1].submit)
                events[count++] = own[e];
    }
    sx_array_sort(events, count, sizeof(*events), by_time);
    return count;
}

static int count_of(double value)
{
    return (int)fmin(fmax(ceil(value), 0), SX_MAX_RESOURCE_COUNT);
}

static int64_t amount_of(double value)
{
    return (int64_t)fmin(fmax(ceil(value), 0), 1e18);
}

/* The engine learns no wait from a job that it first sees running, or that never is ready. */
static enum sx_job_state first_state(const struct sx_logged_job *job)
{
    if (job->wait_unknown)
        return isnan(job->start) ? SX_JOB_WAITING : SX_JOB_RUNNING;
    return job->deferred ? SX_JOB_WAITING : SX_JOB_READY;
}

/* The job as slurmctld would have shown it at its submission. */
static struct sx_job request_of(const struct replay *replay, int index)
{
    const struct sx_logged_job *job = &replay->jobs[index];
    const struct sx_resources *request = &job->request;

    return (struct sx_job){
        .id = replay->ids[index],
        .task = job->task,
        .uid = job->uid,
        .tasks = "",
        .name = "",
        .key = {.kind = sx_logged_job_kind(job), .name_hash = job->name_hash},
        .state = first_state(job),
        .in_pipeline = job->array_id || job->deferred,
        .exclusive = request->exclusive,
        .cpus = count_of(sx_resources_cpus_per_node(request)),
        .gpus = count_of(request->gpus),
        .memory = amount_of(request->memory_bytes),
        .req_nodes = count_of(request->nodes),
        .req_cpus = count_of(request->cpus),
        .partition = job->partition,
        .limit = amount_of(request->time_limit_s),
        .submitted = (int64_t)job->submit,
        .start = (int64_t)job->submit,
        .node_mask = -1,
        .sched_nodes = "",
        .dependency = "",
    };
}

/* In whole seconds or bytes, as a log's own values are. A distribution holds floats, so that a
 * quantile which is capped at the request would miss it by a little. */
static double quantile_of(const struct sx_distribution *distribution, double probability,
                          double request)
{
    double value = sx_distribution_quantile(distribution, probability);

    if (fabs(value / request - 1) < FLOAT_ERROR)
        return request;
    return value < 1 ? 1 : round(value);
}

static bool is_next_task(const struct sx_logged_job *job, const struct sx_logged_job *before)
{
    return job->array_id && job->array_id == before->array_id && job->submit == before->submit &&
           job->task != before->task;
}

static int submit(struct replay *replay, int index)
{
    const struct sx_logged_job *job = &replay->jobs[index];
    char tasks[32];

    replay->ids[index] =
        index > 0 && is_next_task(job, job - 1) ? replay->ids[index - 1] : index + 1;

    struct sx_job request = request_of(replay, index);

    if (job->task_count > 1) {
        snprintf(tasks, sizeof(tasks), "1-%d", job->task_count);
        request.tasks = tasks;
    }

    const struct sx_active_job *active =
        sx_engine_job_submitted(replay->engine, &request, job->submit);

    if (!active)
        return -1;
    replay->answers[index] = (struct sx_replay_answer){
        .runtime_p50_s = quantile_of(&active->runtime, 0.5, job->request.time_limit_s),
        .runtime_p90_s = quantile_of(&active->runtime, 0.9, job->request.time_limit_s),
        .memory_p50_bytes = quantile_of(&active->memory, 0.5, job->request.memory_bytes),
        .memory_p90_bytes = quantile_of(&active->memory, 0.9, job->request.memory_bytes),
        .advised_time_s = job->of_workflow ? NAN : active->advised_time_s,
        .wait_p50_s = active->wait_p50_s,
        .wait_p90_s = active->wait_p90_s,
        .last_three_runtime_s = sx_baselines_runtime(&replay->baselines, job),
        .last_three_memory_bytes = sx_baselines_memory(&replay->baselines, job),
        .last_three_wait_s = sx_baselines_wait(&replay->baselines, job),
    };
    return 0;
}

static int end(struct replay *replay, int index)
{
    const struct sx_logged_job *job = &replay->jobs[index];

    if (isnan(job->seconds)) {
        sx_engine_job_left(replay->engine, replay->ids[index], job->task);
        return 0;
    }

    struct sx_job request = request_of(replay, index);
    /* A log has no node types, so all its nodes are of one. */
    struct sx_run run = {.id = request.id,
                         .task = request.task,
                         .uid = request.uid,
                         .name = request.name,
                         .key = request.key,
                         .node = "",
                         .type = "unknown",
                         .nodes = count_of(job->nodes),
                         .cpus = count_of(job->cpus),
                         .partition = request.partition,
                         .request = sx_job_resources(&request),
                         .state = job->state,
                         .submit = job->submit,
                         .start = job->start,
                         .end = job->end,
                         .seconds = job->seconds,
                         .source = SX_RUN_REPORTED,
                         .peak_bytes = job->peak_bytes};

    if (sx_engine_observe(replay->engine, &run, 1, job->end, NULL) < 0)
        return -1;
    return sx_baselines_ended(&replay->baselines, job);
}

static int play(struct replay *replay, const struct event *event)
{
    const struct sx_logged_job *job = &replay->jobs[event->job];

    switch (event->type) {
    case SUBMITTED:
        return submit(replay, event->job);
    case ELIGIBLE:
        sx_engine_job_eligible(replay->engine, replay->ids[event->job], job->task, event->time);
        return 0;
    case STARTED:
        sx_engine_job_started(replay->engine, replay->ids[event->job], job->task, event->time);
        return sx_baselines_started(&replay->baselines, job);
    default:
        return end(replay, event->job);
    }
}

static int replay_cluster(const struct sx_job_log *log, int first, int count,
                          struct sx_replay_answer *answers, sx_progress_fn *progress)
{
    struct replay replay = {.jobs = log->jobs + first,
                            .answers = answers + first,
                            .engine = sx_engine_create(&(struct sx_engine_options){0})};
    struct event *events = NULL;
    int rc =
        replay.engine && SX_NEW(replay.ids, count) && SX_NEW(events, (size_t)EVENTS_PER_JOB * count)
            ? 0
            : -1;
    int event_count = rc < 0 ? 0 : list_events(replay.jobs, count, events);

    if (rc == 0)
        sx_engine_set_machine_cpus(replay.engine, log->machine_cpus);
    for (int i = 0; rc == 0 && i < event_count; i++) {
        rc = play(&replay, &events[i]);
        if (progress && i % EVENTS_PER_PROGRESS == 0)
            progress((first + (double)count * i / event_count) / log->count);
    }
    free(events);
    free(replay.ids);
    sx_baselines_clear(&replay.baselines);
    sx_engine_destroy(replay.engine);
    return rc;
}

struct sx_replay_answer *sx_replay(const struct sx_job_log *log, sx_progress_fn *progress,
                                   struct sx_error *err)
{
    static const struct sx_replay_answer none = {NAN, NAN, NAN, NAN, NAN, NAN, NAN, NAN, NAN, NAN};
    struct sx_replay_answer *answers;
    int rc = SX_NEW(answers, log->count) ? 0 : -1;

    for (int first = 0, count; rc == 0 && first < log->count; first += SX_MAX(count, 1)) {
        count = sx_job_log_cluster_size(log, first);
        if (count == 0)
            answers[first] = none;
        else
            rc = replay_cluster(log, first, count, answers, progress);
    }
    if (rc == 0)
        return answers;
    free(answers);
    sx_error_set(err, ENOMEM, "out of memory");
    return NULL;
}
