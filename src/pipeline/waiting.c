#include "pipeline/waiting.h"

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

/* Marks the hosts that the plan uses, and those that it passes over. */
static void mark_hosts(const struct sx_cluster *cluster, const struct sx_outlook *outlook,
                       const struct sx_timetable *table, bool *hosts)
{
    const struct sx_problem *problem = outlook->problem;
    const struct sx_job *marked = NULL;

    for (int t = 0; t < problem->task_count; t++) {
        const struct sx_job *job = outlook->origins[t].job;

        if (!sx_task_movable(&problem->tasks[t]))
            continue;
        hosts[outlook->host[table->plan.node[t]]] = true;
        for (int n = 0; job != marked && n < problem->node_count; n++)
            hosts[outlook->host[n]] |= sx_cluster_has_room(cluster, job, outlook->host[n]);
        marked = job;
    }
}

static bool comes_within(int64_t when, double seconds, const struct sx_snapshot *snapshot)
{
    return when > 0 && (double)when <= snapshot->now + seconds;
}

int sx_waiting_is_safe(const struct sx_cluster *cluster, int pipeline,
                       const struct sx_outlook *outlook, const struct sx_timetable *table)
{
    const struct sx_snapshot *snapshot = cluster->all->snapshot;

    if (outlook->asleep || snapshot->hurried)
        return 0;

    double seconds = MAKESPAN_MARGIN * table->makespan + MARGIN_SECONDS + snapshot->start_delay;
    double limit = sx_queue_longest_limit(cluster->all, pipeline);
    bool *hosts = SX_NEW(hosts, snapshot->host_count), safe = true;

    if (!hosts)
        return -1;
    mark_hosts(cluster, outlook, table, hosts);
    for (int h = 0; safe && h < snapshot->host_count; h++)
        safe =
            !hosts[h] || !(comes_within(snapshot->hosts[h].reserved, seconds + limit, snapshot) ||
                           comes_within(snapshot->hosts[h].sleeps, seconds, snapshot));
    safe = safe && !sx_queue_competes(cluster, pipeline, hosts, seconds);
    free(hosts);
    return safe;
}

double sx_waiting_overrun(struct sx_cluster *cluster, int pipeline, int host)
{
    const struct sx_snapshot *snapshot = cluster->all->snapshot;
    double most = 0;

    for (int i = cluster->sites[host].first_tenant; i >= 0; i = cluster->tenants[i].next) {
        const struct sx_job *job = cluster->tenants[i].job;

        if (cluster->tenants[i].pipeline == pipeline && !job->suspended)
            continue;

        double start = job->state == SX_JOB_RUNNING ? (double)job->start : snapshot->now;
        double left = start + sx_job_limit(job) + snapshot->overrun - snapshot->now;

        most = fmax(most, left > 0 && !job->suspended
                              ? left - sx_cluster_tenant(cluster, i, host)->remaining
                              : INFINITY);
    }
    return most;
}

const struct sx_wait *sx_waits_carry(struct sx_waits *current, const struct sx_waits *last,
                                     const struct sx_outlook *outlook,
                                     const struct sx_timetable *table, double now)
{
    const struct sx_problem *problem = outlook->problem;
    struct sx_wait *wait = SX_PUSH(current->items, current->count);
    int64_t first_id = INT64_MAX;

    if (!wait)
        return NULL;
    *wait = (struct sx_wait){.since = now, .planned = INFINITY, .late = INFINITY};
    for (int t = 0; t < problem->task_count; t++) {
        const struct sx_origin *origin = &outlook->origins[t];
        const struct sx_task *task = &problem->tasks[t];
        bool running = origin->job && origin->job->state == SX_JOB_RUNNING;

        if (!origin->job)
            continue;
        first_id = SX_MIN(first_id, origin->job->id);
        if (running)
            wait->running += sx_hash_number(sx_hash_number(SX_HASH_START, origin->job->id),
                                            (uint64_t)origin->task);
        if (!running && !sx_task_movable(task))
            continue;

        double next = table->start[t] > 0 ? table->start[t] : table->end[t];

        wait->planned = fmin(wait->planned, next);
        if (table->start[t] <= 0)
            wait->late = fmin(wait->late, next * (1 + Z_95 * hypot(task->cv, task->doubt)));
    }
    wait->running += (uint64_t)first_id;
    for (int i = 0; i < last->count; i++)
        if (last->items[i].running == wait->running)
            *wait = last->items[i];
    return wait;
}

bool sx_wait_allows(const struct sx_wait *wait, double seconds, double now)
{
    double longest = fmax(TOLERATED_SHARE * seconds + TOLERATED_SECONDS,
                          fmin(wait->late, MAX_SHARE * seconds + CLOCK_SECONDS));

    return wait->planned <= MAX_PLANNED_SHARE * seconds + CLOCK_SECONDS &&
           now - wait->since <= longest;
}
