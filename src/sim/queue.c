#include "sim/queue.h"

#include <limits.h>
#include <math.h>

#define USAGE_HALF_LIFE_S (7 * 86400.0)
#define REQUEUE_DELAY_S 120.0 /* Slurm lets the job's credential expire first */

/* Slurm tests aftercorr only for tasks with records of their own, and splits off so many. */
enum {
    MAX_AFTERCORR_RECORDS = 10
};

void sx_sim_queue_charge(struct sx_sim *sim, int user, int cpus)
{
    struct sx_sim_user_state *state = &sim->users[user];
    double elapsed = sim->now - state->updated;

    state->usage = state->usage * exp2(-elapsed / USAGE_HALF_LIFE_S) + state->cpus * elapsed;
    state->updated = sim->now;
    state->cpus += cpus;
}

static double priority_of(const struct sx_sim *sim, const struct sx_sim_record *record)
{
    const struct sx_sim_config *config = &sim->input.config;
    double age = isnan(record->result.eligible) ? 0 : sim->now - record->result.eligible;

    return 1 + floor(config->priority_weight_age * fmin(age / config->priority_max_age_s, 1) +
                     config->priority_weight_fairshare * sim->users[record->job->user].fairshare);
}

static int compare(const void *left, const void *right)
{
    const struct sx_sim_record *a = *(struct sx_sim_record *const *)left;
    const struct sx_sim_record *b = *(struct sx_sim_record *const *)right;

    if ((a->job->cpus == 0) != (b->job->cpus == 0))
        return a->job->cpus == 0 ? -1 : 1;
    if (a->job->qos != b->job->qos)
        return b->job->qos - a->job->qos;
    if (a->priority != b->priority)
        return a->priority > b->priority ? -1 : 1;
    if (a->job != b->job)
        return a->job < b->job ? -1 : 1;
    return (a > b) - (a < b); /* a shared record follows its tasks' */
}

/* All users have equal shares. */
void sx_sim_queue_prioritize(struct sx_sim *sim)
{
    double total = 1;

    for (int u = 0; u < sim->input.user_count; u++) {
        sx_sim_queue_charge(sim, u, 0);
        total += sim->users[u].usage;
    }
    for (int u = 0; u < sim->input.user_count; u++)
        sim->users[u].fairshare = exp2(-sim->users[u].usage / total * sim->input.user_count);
    for (int i = 0; i < sim->queue_count; i++)
        if (sim->queue[i]->state == SX_SIM_PENDING)
            sim->queue[i]->priority = priority_of(sim, sim->queue[i]);
    sx_array_sort(sim->queue, sim->queue_count, sizeof(void *), compare);
    sx_sim_changed(sim);
}

static void enqueue(struct sx_sim *sim, struct sx_sim_record *record)
{
    record->state = SX_SIM_PENDING;
    record->expected = NAN;
    record->progress->pending += record->task >= 0;
    sx_sim_push(sim, &sim->queue, &sim->queue_count, record);
}

struct sx_sim_record *sx_sim_queue_submit(struct sx_sim *sim)
{
    const struct sx_sim_job *job = &sim->input.jobs[sim->submitted];
    struct sx_sim_progress *progress = &sim->progress[sim->submitted++];
    struct sx_sim_record *record = progress->shared ? progress->shared : progress->tasks;
    size_t nodes = sx_sim_node_count(job);

    if (!SX_NEW(progress->nodes, nodes * (job->array_size + 1))) {
        sim->failed = true;
        return record;
    }
    for (int t = 0; t <= job->array_size; t++)
        progress->tasks[t].nodes = progress->nodes + t * nodes;
    record->begin = job->begin;
    record->priority = priority_of(sim, record);
    enqueue(sim, record);
    sx_sim_queue_is_ready(sim, record);
    sx_sim_changed(sim);
    return record;
}

void sx_sim_queue_requeue(struct sx_sim *sim, struct sx_sim_record *record)
{
    sx_sim_queue_update(sim); /* drops the entry from before its start */
    record->preempted = false;
    record->begin = sim->now + REQUEUE_DELAY_S;
    record->result.start = record->result.end = NAN;
    record->result.node = -1;
    enqueue(sim, record);
}

struct sx_sim_record *sx_sim_queue_split(struct sx_sim *sim, struct sx_sim_record *shared, int task)
{
    struct sx_sim_progress *progress = shared->progress;
    struct sx_sim_record *record = &progress->tasks[task];
    int *nodes = record->nodes;

    *record = *shared;
    record->task = task;
    record->nodes = nodes;
    enqueue(sim, record);
    if (--progress->unsplit == 0)
        shared->state = SX_SIM_DONE;
    while (progress->unsplit > 0 && progress->tasks[progress->first_unsplit].state != SX_SIM_UNUSED)
        progress->first_unsplit++;
    return record;
}

bool sx_sim_queue_has_aftercorr(const struct sx_sim_record *record)
{
    for (int d = record->progress->dependencies_met; d < record->job->dependency_count; d++)
        if (record->job->dependencies[d].corresponding)
            return true;
    return false;
}

/* An insertion sort, as only the newest records are out of place. */
void sx_sim_queue_update(struct sx_sim *sim)
{
    int count = 0;

    sim->pipeline_records = 0;
    for (int i = 0; i < sim->queue_count; i++) {
        struct sx_sim_record *record = sim->queue[i];

        while (record->task < 0 && record->state == SX_SIM_PENDING &&
               record->progress->pending < MAX_AFTERCORR_RECORDS &&
               sx_sim_queue_has_aftercorr(record))
            sx_sim_queue_split(sim, record, record->progress->first_unsplit);
        if (record->state != SX_SIM_PENDING)
            continue;
        sim->pipeline_records +=
            sx_sim_in_pipeline(record->job) || sx_job_key_is_grouped(&record->job->key);
        if (record->begin > sim->now)
            sim->timers.next_begin = fmin(sim->timers.next_begin, record->begin);

        int place = count++;

        for (; place > 0 && compare(&record, &sim->queue[place - 1]) < 0; place--)
            sim->queue[place] = sim->queue[place - 1];
        sim->queue[place] = record;
    }
    sim->queue_count = count;
}

bool sx_sim_queue_is_met(const struct sx_sim *sim, struct sx_sim_dependency dependency, int task)
{
    const struct sx_sim_progress *parent = &sim->progress[dependency.job];

    if (!dependency.corresponding || task < 0 || task >= sim->input.jobs[dependency.job].array_size)
        return parent->unfinished == 0;
    return parent->tasks[task].state == SX_SIM_DONE && !parent->tasks[task].result.timed_out;
}

bool sx_sim_queue_is_ready(struct sx_sim *sim, struct sx_sim_record *record)
{
    const struct sx_sim_job *job = record->job;
    struct sx_sim_progress *progress = record->progress;
    int *met = &progress->dependencies_met;

    while (*met < job->dependency_count && sx_sim_queue_is_met(sim, job->dependencies[*met], -1))
        ++*met;
    for (int d = *met; d < job->dependency_count; d++)
        if (!sx_sim_queue_is_met(sim, job->dependencies[d], progress->shared ? record->task : -1))
            return false;
    if (record->begin > sim->now)
        return false;
    if (isnan(record->result.eligible))
        record->result.eligible = sim->now;
    return job->throttle == 0 || progress->running < job->throttle;
}

int sx_sim_queue_headroom(const struct sx_sim *sim, const struct sx_sim_record *record)
{
    int user = record->job->user, limit = sim->input.users ? sim->input.users[user].max_jobs : 0;

    return limit > 0 ? limit - sim->users[user].running : INT_MAX;
}

bool sx_sim_queue_is_runnable(struct sx_sim *sim, struct sx_sim_record *record)
{
    return record->state == SX_SIM_PENDING && sx_sim_queue_is_ready(sim, record) &&
           !record->lease && sx_sim_queue_headroom(sim, record) > 0;
}
