#include "pipeline/idle_wait.h"

#include <math.h>
#include <stdlib.h>

#include "common/array.h"
#include "common/hash.h"
#include "pipeline/queue.h"

/* The hosts must stay open for so many times the plan's length, and so many seconds. */
#define MAKESPAN_MARGIN 1.5
#define MARGIN_SECONDS 5.0

/* What a wait may cost, as shares of the task's run time on the host that has room. The first may
 * always be lost. Up to the last, a wait goes on while the tasks that it waits for are within their
 * usual spread: giving up just before they end is the worst outcome. */
#define TOLERATED_SHARE 0.2
#define TOLERATED_SECONDS 3.5
#define MAX_PLANNED_SHARE 0.4
#define MAX_SHARE 0.5
#define CLOCK_SECONDS 2.0 /* Slurm's times are whole seconds */
#define Z_95 1.645

/* A slot may be left to another job only if others will soon come free: one for each ready task,
 * and some to spare. Predictions err together, so they must be on several hosts. */
enum {
    SPARE_SLOTS = 2,
    MIN_HOSTS = 3,
    MIN_SAMPLES = 3
};

/* Marks the hosts that the plan uses, and those that it passes over. */
static void mark_hosts(const struct sx_pipeline_plan *plan, bool *hosts)
{
    const struct sx_pipeline_problem *input = plan->input;
    const struct sx_problem *problem = input->problem;
    const struct sx_job *marked = NULL;

    for (int t = 0; t < problem->task_count; t++) {
        const struct sx_job *job = input->refs[t].job;

        if (!sx_task_movable(&problem->tasks[t]))
            continue;
        hosts[input->cluster_node[plan->timed->plan.node[t]]] = true;
        for (int n = 0; job != marked && n < problem->node_count; n++)
            hosts[input->cluster_node[n]] |=
                sx_cluster_has_room(plan->cluster, job, input->cluster_node[n]);
        marked = job;
    }
}

static bool comes_within(int64_t when, double seconds, const struct sx_snapshot *snapshot)
{
    return when > 0 && (double)when <= snapshot->now + seconds;
}

/* Whether a reservation or power saving closes one of the hosts to a task that starts by then. */
static bool any_closes(const struct sx_pipeline_plan *plan, const bool *hosts, double seconds)
{
    const struct sx_snapshot *snapshot = plan->cluster->all->snapshot;
    double limit = sx_queue_longest_limit(plan->cluster->all, plan->pipeline);

    for (int h = 0; h < snapshot->node_count; h++)
        if (hosts[h] && (comes_within(snapshot->nodes[h].reserved_at, seconds + limit, snapshot) ||
                         comes_within(snapshot->nodes[h].power_down_at, seconds, snapshot)))
            return true;
    return false;
}

static const struct sx_job *first_ready_job(const struct sx_pipeline_problem *input)
{
    for (int t = 0; t < input->problem->task_count; t++)
        if (sx_task_movable(&input->problem->tasks[t]) && input->refs[t].ready)
            return input->refs[t].job;
    return NULL;
}

/* The nth smallest, from 1. INFINITY if there are fewer. */
static double nth_smallest(double *values, int count, int n)
{
    return n > count ? INFINITY
                     : sx_array_quantile(values, count, (n - 1.0) / SX_MAX(count - 1, 1));
}

/* Seconds until enough jobs have ended that each leave room for a task. Only those count that have
 * a history, and have kept to it so far. NaN means ENOMEM. */
static double find_turnover(const struct sx_pipeline_plan *plan, int ready)
{
    struct sx_cluster *cluster = plan->cluster;
    const struct sx_job *job = first_ready_job(plan->input);
    int nodes = plan->input->problem->node_count, slots = 0, hosts = 0;
    double *ends = SX_NEW(ends, cluster->alloc_count + nodes);

    if (!ends)
        return NAN;

    double *firsts = ends + cluster->alloc_count;

    for (int n = 0; job && n < nodes; n++) {
        int host = plan->input->cluster_node[n];
        double first = INFINITY;

        if (cluster->all->snapshot->node_masks.text[job->node_mask][host] != SX_ELIGIBLE_NOW)
            continue;
        for (int i = cluster->nodes[host].first_alloc; i >= 0; i = cluster->allocs[i].next) {
            const struct sx_cluster_alloc *alloc = sx_cluster_predict_alloc(cluster, i, host);

            if (alloc->samples >= MIN_SAMPLES && !alloc->late &&
                sx_resource_set_covers(sx_cluster_demand(cluster, alloc->job, host),
                                       sx_cluster_demand(cluster, job, host)))
                first = fmin(first, ends[slots++] = alloc->remaining_s);
        }
        if (isfinite(first))
            firsts[hosts++] = first;
    }

    double seconds = fmax(nth_smallest(ends, slots, ready + SPARE_SLOTS),
                          nth_smallest(firsts, hosts, MIN_HOSTS));

    free(ends);
    return seconds;
}

/* Fills in what the wait may rest on. Returns 0, or -1 (ENOMEM). */
static int find_grounds(struct sx_idle_wait *wait, const struct sx_pipeline_plan *plan, int ready)
{
    const struct sx_snapshot *snapshot = plan->cluster->all->snapshot;
    double seconds =
        MAKESPAN_MARGIN * plan->timed->makespan + MARGIN_SECONDS + snapshot->start_delay;
    bool *hosts = SX_NEW(hosts, snapshot->node_count);

    if (!hosts)
        return -1;
    wait->alone = false;
    wait->turnover = INFINITY;
    mark_hosts(plan, hosts);
    if (!plan->input->may_use_powered_down && !snapshot->throttled &&
        !any_closes(plan, hosts, seconds)) {
        enum sx_competition competition =
            sx_queue_competition(plan->cluster, plan->pipeline, hosts, seconds);

        wait->alone = competition == SX_COMPETITION_NONE;
        if (competition != SX_COMPETITION_AHEAD)
            wait->turnover = find_turnover(plan, ready);
    }
    free(hosts);
    return isnan(wait->turnover) ? -1 : 0;
}

static struct sx_idle_wait begin_wait(const struct sx_pipeline_plan *plan)
{
    const struct sx_problem *problem = plan->input->problem;
    const struct sx_timed_schedule *timed = plan->timed;
    struct sx_idle_wait wait = {.running = (uint64_t)plan->cluster->all->items[plan->pipeline].id,
                                .since = plan->cluster->all->snapshot->now,
                                .planned = INFINITY,
                                .late = INFINITY};

    for (int t = 0; t < problem->task_count; t++) {
        const struct sx_task_ref *ref = &plan->input->refs[t];
        const struct sx_task *task = &problem->tasks[t];
        bool running = ref->job && ref->job->state == SX_JOB_RUNNING;

        if (running)
            wait.running +=
                sx_hash_number(sx_hash_number(SX_HASH_START, ref->job->id), (uint64_t)ref->task);
        if (!running && !sx_task_movable(task))
            continue;

        double next = timed->start[t] > 0 ? timed->start[t] : timed->end[t];

        wait.planned = fmin(wait.planned, next);
        if (timed->start[t] <= 0)
            wait.late = fmin(wait.late, next * (1 + Z_95 * hypot(task->cv, task->stage_log_sd)));
    }
    return wait;
}

int sx_idle_wait_update(const struct sx_pipeline_plan *plan, int ready,
                        const struct sx_idle_waits *last, struct sx_idle_waits *current,
                        const struct sx_idle_wait **wait)
{
    struct sx_idle_wait found = begin_wait(plan);
    bool begun = false;

    for (int i = 0; !begun && i < last->count; i++)
        if ((begun = last->items[i].running == found.running))
            found = last->items[i];
    *wait = NULL;
    if (find_grounds(&found, plan, ready) < 0)
        return -1;
    if (!begun && !(found.alone && plan->input->can_start) && isinf(found.turnover))
        return 0;

    struct sx_idle_wait *slot = SX_PUSH(current->items, current->count);

    if (!slot)
        return -1;
    *slot = found;
    *wait = slot;
    return 0;
}

/* The most seconds by which others' jobs may keep the host longer than the plan expects. Their
 * predicted ends are guesses, and only their time limits are facts. */
static double overrun_on(const struct sx_pipeline_plan *plan, int host)
{
    struct sx_cluster *cluster = plan->cluster;
    const struct sx_snapshot *snapshot = cluster->all->snapshot;
    double most = 0;

    for (int i = cluster->nodes[host].first_alloc; i >= 0; i = cluster->allocs[i].next) {
        const struct sx_job *job = cluster->allocs[i].job;

        if (cluster->allocs[i].pipeline == plan->pipeline && !job->suspended)
            continue;

        double start = job->state == SX_JOB_RUNNING ? (double)job->start : snapshot->now;
        double left = start + sx_job_limit(job) + snapshot->overrun - snapshot->now;

        most = fmax(most, left > 0 && !job->suspended
                              ? left - sx_cluster_predict_alloc(cluster, i, host)->remaining_s
                              : INFINITY);
    }
    return most;
}

enum sx_idle_wait_reason sx_idle_wait_reason_for(const struct sx_idle_wait *wait,
                                                 const struct sx_pipeline_plan *plan, int task,
                                                 double seconds)
{
    double soon = MAX_PLANNED_SHARE * seconds + CLOCK_SECONDS, end = plan->timed->end[task];

    if (!wait || wait->planned > soon)
        return SX_IDLE_WAIT_NEVER;

    double waited = plan->cluster->all->snapshot->now - wait->since;
    double tolerated = TOLERATED_SHARE * seconds + TOLERATED_SECONDS;

    if (wait->turnover <= soon && end < seconds && waited <= tolerated)
        return SX_IDLE_WAIT_TURNOVER;
    if (!wait->alone ||
        waited > fmax(tolerated, fmin(wait->late, MAX_SHARE * seconds + CLOCK_SECONDS)))
        return SX_IDLE_WAIT_NEVER;

    double overrun = overrun_on(plan, plan->input->cluster_node[plan->timed->plan.node[task]]);

    return overrun == 0 || end + overrun <= seconds ? SX_IDLE_WAIT_UNCONTESTED : SX_IDLE_WAIT_NEVER;
}
