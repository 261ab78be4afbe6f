#include "pipeline/waiting.h"

#include <math.h>
#include <stdlib.h>

#include "common/array.h"
#include "common/hash.h"
#include "pipeline/queue.h"

/* The hosts must stay open for so many times the plan's length, and so many seconds. */
#define MAKESPAN_MARGIN 1.5
#define MARGIN_SECONDS 5.0

/* As shares of the task's run time on the host that has room: the longest wait that is begun, and
 * the wait that is allowed however late the plan runs. Slurm's clock adds its seconds to each. */
#define MAX_PLANNED_SHARE 0.4
#define TOLERATED_SHARE 0.2
#define CLOCK_SECONDS 2.0

/* Beyond that, a wait ends when it has lasted this many times as long as planned, and a second. */
#define LATE 1.15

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

const struct sx_wait *sx_waits_carry(struct sx_waits *current, const struct sx_waits *last,
                                     const struct sx_outlook *outlook,
                                     const struct sx_timetable *table, double now)
{
    const struct sx_problem *problem = outlook->problem;
    struct sx_wait *wait = SX_PUSH(current->items, current->count);
    int64_t first_id = INT64_MAX;

    if (!wait)
        return NULL;
    *wait = (struct sx_wait){.since = now, .planned = INFINITY};
    for (int t = 0; t < problem->task_count; t++) {
        const struct sx_origin *origin = &outlook->origins[t];
        bool running = origin->job && origin->job->state == SX_JOB_RUNNING;

        if (!origin->job)
            continue;
        first_id = SX_MIN(first_id, origin->job->id);
        if (running)
            wait->running += sx_hash_number(sx_hash_number(SX_HASH_START, origin->job->id),
                                            (uint64_t)origin->task);
        if (running || sx_task_movable(&problem->tasks[t]))
            wait->planned =
                fmin(wait->planned, table->start[t] > 0 ? table->start[t] : table->end[t]);
    }
    wait->running += (uint64_t)first_id;
    for (int i = 0; i < last->count; i++)
        if (last->items[i].running == wait->running)
            *wait = last->items[i];
    return wait;
}

bool sx_wait_allows(const struct sx_wait *wait, double seconds, double now)
{
    return wait->planned <= MAX_PLANNED_SHARE * seconds + CLOCK_SECONDS &&
           now - wait->since <=
               fmax(LATE * wait->planned + 1, TOLERATED_SHARE * seconds + CLOCK_SECONDS);
}
