#include "pipeline/idle_wait.h"

#include <stdlib.h>

#include "common/array.h"
#include "common/hash.h"
#include "common/stats.h"
#include "pipeline/competition.h"

/* The nodes must stay available for so many times the plan's length, and so many seconds. */
#define MAKESPAN_MARGIN 1.5
#define MARGIN_S 5.0

/* What a wait may cost, as shares of the task's run time on the node that has room. The first may
 * always be lost. Up to the last, a wait goes on while the awaited tasks are not late: giving up
 * just before they end is the worst outcome. */
#define TOLERATED_SHARE 0.2
#define TOLERATED_S 3.5
#define MAX_PLANNED_SHARE 0.4
#define MAX_SHARE 0.5
#define ROUNDING_S 2.0 /* Slurm's times are whole seconds */
#define Z_95 1.645

/* A slot may be left to another job only if others will soon come free: one for each ready task,
 * and some to spare. Predictions on one node err together, so they must be on several. */
enum {
    SPARE_SLOTS = 2,
    MIN_NODES = 3,
    MIN_SAMPLES = 3
};

/* Marks the cluster's nodes that the plan uses, and those that it passes over. */
static void mark_nodes(const struct sx_pipeline_plan *plan, bool *nodes)
{
    const struct sx_pipeline_problem *input = plan->input;
    const struct sx_job *marked = NULL;

    for (int t = 0; t < plan->problem->task_count; t++) {
        if (!sx_task_movable(&plan->problem->tasks[t]))
            continue;
        nodes[input->cluster_node[plan->timed->plan.node[t]]] = true;
        for (int n = 0; input->refs[t].job != marked && n < plan->problem->node_count; n++)
            nodes[input->cluster_node[n]] |= sx_pipeline_plan_has_room(plan, t, n);
        marked = input->refs[t].job;
    }
}

/* Whether a reservation or power saving takes one of the nodes from a task that starts by then. */
static bool loses_any(const struct sx_pipeline_plan *plan, const bool *nodes, double within_s)
{
    double by = plan->snapshot->now + within_s;

    for (int n = 0; n < plan->snapshot->node_count; n++) {
        const struct sx_node *node = &plan->snapshot->nodes[n];

        if (nodes[n] &&
            ((node->reserved_at > 0 && (double)node->reserved_at <= by + plan->own->max_limit_s) ||
             (node->power_down_at > 0 && (double)node->power_down_at <= by)))
            return true;
    }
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
                     : sx_stats_quantile(values, count, (n - 1.0) / SX_MAX(count - 1, 1));
}

/* Seconds until enough jobs have ended that each leave room for a task. Only those count that have
 * a history, and are not late. NaN means ENOMEM. */
static double find_turnover(const struct sx_pipeline_plan *plan, int ready)
{
    struct sx_cluster *cluster = plan->cluster;
    const struct sx_job *job = first_ready_job(plan->input);
    int slots = 0, nodes = 0;
    double *ends = SX_NEW(ends, cluster->alloc_count + plan->problem->node_count);

    if (!ends)
        return NAN;

    double *first_ends = ends + cluster->alloc_count;

    for (int n = 0; job && n < plan->problem->node_count; n++) {
        int node = plan->input->cluster_node[n];
        double first = INFINITY;

        if (sx_eligibility_of(plan->snapshot, job->node_mask, node) != SX_ELIGIBLE_NOW)
            continue;
        for (int i = cluster->nodes[node].first_alloc; i >= 0; i = cluster->allocs[i].next) {
            const struct sx_cluster_alloc *alloc = sx_cluster_predict_alloc(cluster, i, node);

            if (alloc->samples >= MIN_SAMPLES && !alloc->late &&
                sx_resource_set_covers(sx_cluster_demand(cluster, alloc->job, node),
                                       sx_cluster_demand(cluster, job, node)))
                first = fmin(first, ends[slots++] = alloc->remaining_s);
        }
        if (isfinite(first))
            first_ends[nodes++] = first;
    }

    double seconds = fmax(nth_smallest(ends, slots, ready + SPARE_SLOTS),
                          nth_smallest(first_ends, nodes, MIN_NODES));

    free(ends);
    return seconds;
}

/* Fills in what allows the wait. Returns 0, or -1 (ENOMEM). */
static int find_reasons(struct sx_idle_wait *wait, const struct sx_pipeline_plan *plan, int ready)
{
    const struct sx_snapshot *snapshot = plan->snapshot;
    double within_s = MAKESPAN_MARGIN * plan->timed->makespan + MARGIN_S + snapshot->start_delay;
    bool *nodes = SX_NEW(nodes, snapshot->node_count);

    if (!nodes)
        return -1;
    wait->uncontested = false;
    wait->turnover_s = INFINITY;
    mark_nodes(plan, nodes);
    if (!plan->input->may_use_powered_down && !snapshot->throttled &&
        !loses_any(plan, nodes, within_s)) {
        enum sx_competition competition =
            sx_competition_find(plan->cluster->all, plan->pipeline, nodes, within_s);

        wait->uncontested = competition == SX_COMPETITION_NONE;
        if (competition != SX_COMPETITION_AHEAD)
            wait->turnover_s = find_turnover(plan, ready);
    }
    free(nodes);
    return isnan(wait->turnover_s) ? -1 : 0;
}

static struct sx_idle_wait begin_wait(const struct sx_pipeline_plan *plan)
{
    const struct sx_timed_schedule *timed = plan->timed;
    struct sx_idle_wait wait = {.running_hash = (uint64_t)plan->own->id,
                                .since = plan->snapshot->now,
                                .next_event_s = INFINITY,
                                .late_s = INFINITY};

    for (int t = 0; t < plan->problem->task_count; t++) {
        const struct sx_task_ref *ref = &plan->input->refs[t];
        const struct sx_task *task = &plan->problem->tasks[t];
        bool running = ref->job && ref->job->state == SX_JOB_RUNNING;

        if (running)
            wait.running_hash +=
                sx_hash_number(sx_hash_number(SX_HASH_START, ref->job->id), (uint64_t)ref->task);
        if (!running && !sx_task_movable(task))
            continue;

        double next_s = timed->start[t] > 0 ? timed->start[t] : timed->end[t];

        wait.next_event_s = fmin(wait.next_event_s, next_s);
        if (timed->start[t] <= 0)
            wait.late_s =
                fmin(wait.late_s, next_s * (1 + Z_95 * hypot(task->cv, task->stage_log_sd)));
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
        if ((begun = last->items[i].running_hash == found.running_hash))
            found = last->items[i];
    *wait = NULL;
    if (find_reasons(&found, plan, ready) < 0)
        return -1;
    if (!begun && !(found.uncontested && plan->input->can_start) && isinf(found.turnover_s))
        return 0;

    struct sx_idle_wait *slot = SX_PUSH(current->items, current->count);

    if (!slot)
        return -1;
    *slot = found;
    *wait = slot;
    return 0;
}

/* The most seconds by which others' jobs may keep the cluster's node longer than the plan expects.
 * Their predicted ends may be wrong, but their time limits hold. */
static double max_overrun(const struct sx_pipeline_plan *plan, int node)
{
    struct sx_cluster *cluster = plan->cluster;
    const struct sx_snapshot *snapshot = plan->snapshot;
    double overrun_s = 0;

    for (int i = cluster->nodes[node].first_alloc; i >= 0; i = cluster->allocs[i].next) {
        const struct sx_job *job = cluster->allocs[i].job;

        if (cluster->allocs[i].pipeline == plan->pipeline && !job->suspended)
            continue;

        double start = job->state == SX_JOB_RUNNING ? (double)job->start : snapshot->now;
        double left_s = start + sx_job_limit(job) + snapshot->overrun - snapshot->now;

        if (left_s <= 0 || job->suspended)
            return INFINITY;
        overrun_s =
            fmax(overrun_s, left_s - sx_cluster_predict_alloc(cluster, i, node)->remaining_s);
    }
    return overrun_s;
}

enum sx_idle_wait_reason sx_idle_wait_reason_for(const struct sx_idle_wait *wait,
                                                 const struct sx_pipeline_plan *plan, int task,
                                                 double runtime_s)
{
    double soon_s = MAX_PLANNED_SHARE * runtime_s + ROUNDING_S, end_s = plan->timed->end[task];

    if (!wait || wait->next_event_s > soon_s)
        return SX_IDLE_WAIT_NEVER;

    double waited_s = plan->snapshot->now - wait->since;
    double tolerated_s = TOLERATED_SHARE * runtime_s + TOLERATED_S;

    if (wait->turnover_s <= soon_s && end_s < runtime_s && waited_s <= tolerated_s)
        return SX_IDLE_WAIT_TURNOVER;
    if (!wait->uncontested ||
        waited_s > fmax(tolerated_s, fmin(wait->late_s, MAX_SHARE * runtime_s + ROUNDING_S)))
        return SX_IDLE_WAIT_NEVER;

    double overrun_s = max_overrun(plan, plan->input->cluster_node[plan->timed->plan.node[task]]);

    return overrun_s == 0 || end_s + overrun_s <= runtime_s ? SX_IDLE_WAIT_UNCONTESTED
                                                            : SX_IDLE_WAIT_NEVER;
}
