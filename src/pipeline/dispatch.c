#include "pipeline/dispatch.h"

#include <math.h>
#include <stdlib.h>

#include "common/array.h"
#include "plan/rank.h"

/* Each order costs slurmctld a job record of its own, made under its lock. */
enum {
    MOST_STARTS = 128,
    MOST_OFFERS = 32
};

/* Tasks this short lose more by waiting for a plan than it can win. */
#define BRIEF 1.5

struct dispatcher {
    struct sx_cluster *cluster;
    int pipeline;
    const struct sx_outlook *outlook;
    const struct sx_problem *problem;
    const struct sx_timetable *table;
    struct sx_orders *orders;
    int *waiting,
        waiting_count; /* movable tasks that have no order to start, in the plan's order */
    int starts;
    bool blind; /* part of the plan rests on guesses, so none of it is worth an idle node */
    bool plenty, failed;
};

static const struct sx_origin *origin_of(const struct dispatcher *d, int task)
{
    return &d->outlook->origins[task];
}

static void order(struct dispatcher *d, int task, int node, enum sx_when when)
{
    const struct sx_origin *origin = origin_of(d, task);
    struct sx_order *slot = SX_PUSH(d->orders->orders, d->orders->order_count);
    int host = d->outlook->host[node];

    if (slot)
        *slot = (struct sx_order){origin->job->id, origin->task, host, when};
    d->failed |=
        !slot || (when == SX_WHEN_NOW &&
                  sx_cluster_occupy(d->cluster, origin->job, origin->task, host, d->pipeline) < 0);
    d->starts += when == SX_WHEN_NOW;
}

static bool has_room(const struct dispatcher *d, int task, int node)
{
    return sx_cluster_has_room(d->cluster, origin_of(d, task)->job, d->outlook->host[node]);
}

/* The node with room on which the task would end first, or SX_NOWHERE. */
static int best_room(const struct dispatcher *d, int task)
{
    int best = SX_NOWHERE;

    for (int n = 0; n < d->problem->node_count; n++)
        if (has_room(d, task, n) &&
            (best == SX_NOWHERE || sx_problem_duration(d->problem, task, n) <
                                       sx_problem_duration(d->problem, task, best)))
            best = n;
    return best;
}

/* Starts what is due or, with fill, whatever is ready and finds room. */
static void start_tasks(struct dispatcher *d, bool fill)
{
    const struct sx_job *full = NULL;
    int left = 0;

    for (int i = 0; i < d->waiting_count; i++) {
        int task = d->waiting[i], node = SX_NOWHERE;
        const struct sx_origin *origin = origin_of(d, task);

        if (!fill && origin->ready && sx_timetable_due(d->table, d->problem, task))
            node = d->table->plan.node[task];
        if (fill && origin->ready && origin->job != full &&
            (node = best_room(d, task)) == SX_NOWHERE)
            full = origin->job;
        if (node != SX_NOWHERE && d->starts < MOST_STARTS && has_room(d, task, node))
            order(d, task, node, SX_WHEN_NOW);
        else
            d->waiting[left++] = task;
    }
    d->waiting_count = left;
}

/* The first ready task queues for its node, and so keeps the pipeline's claim against jobs of
 * lower priority. If that node has room already, the plan is saving it for another task. That
 * is worth waiting for only while something runs. */
static void queue_head(struct dispatcher *d)
{
    bool running = d->starts > 0;

    for (int s = 0; s < d->cluster->all->items[d->pipeline].stage_count; s++)
        running |= d->outlook->stages[s].running > 0;
    for (int i = 0; i < d->waiting_count; i++) {
        int task = d->waiting[i], node = d->table->plan.node[task];

        if (!origin_of(d, task)->ready)
            continue;
        if (!has_room(d, task, node))
            order(d, task, node, SX_WHEN_NEXT);
        else if (!running)
            order(d, task, node, SX_WHEN_NOW);
        return;
    }
}

static bool about_to_be_ready(const struct dispatcher *d, int task)
{
    const struct sx_problem *problem = d->problem;
    int running = 0;

    /* Looks through the join of an array. */
    for (int e = problem->first_parent[task]; e < problem->first_parent[task + 1]; e++) {
        int parent = problem->parents[e].task;
        bool join = !origin_of(d, parent)->job;
        int first = join ? problem->first_parent[parent] : e;
        int last = join ? problem->first_parent[parent + 1] : e + 1;

        for (int i = first; i < last; i++, running++)
            if (origin_of(d, problem->parents[i].task)->job->state != SX_JOB_RUNNING)
                return false;
    }
    return running == 1;
}

/* Says which tasks should take a slot of the node's type, should one free up at once: those that
 * are planned for that type, and then those that would end sooner than planned. */
static void offer_type(struct dispatcher *d, int node, int *offers)
{
    const struct sx_problem *problem = d->problem;
    int made = 0, spares = 0;

    for (int pass = 0; pass < 2; pass++) {
        for (int i = 0; i < d->waiting_count; i++) {
            int task = d->waiting[pass == 0 ? i : d->waiting_count - 1 - i];
            bool planned =
                problem->nodes[d->table->plan.node[task]].type == problem->nodes[node].type;
            bool gains =
                d->blind || sx_problem_duration(problem, task, node) <= d->table->end[task];
            bool ready = origin_of(d, task)->ready;

            if (planned != (pass == 0) || (!planned && !gains) ||
                !isfinite(sx_problem_duration(problem, task, node)) ||
                (!ready && (spares > 0 || !about_to_be_ready(d, task))))
                continue;
            if (made == SX_MOST_OFFERS_PER_TYPE || *offers == MOST_OFFERS) {
                d->plenty = true;
                return;
            }
            order(d, task, node, ready ? SX_WHEN_OFFER : SX_WHEN_SPARE);
            *(ready ? &made : &spares) += 1;
            ++*offers;
        }
    }
}

/* Whether another's job stands in the queue, and would take a slot while the daemon thinks. */
static bool contested(const struct dispatcher *d)
{
    const struct sx_pipelines *all = d->cluster->all;

    for (int p = 0; p < all->count; p++)
        if (p != d->pipeline && all->items[p].priority > 0)
            return true;
    return false;
}

static void make_offers(struct dispatcher *d)
{
    int offers = 0;

    /* Types are numbered in the order of their first nodes. */
    for (int n = 0, type = 0; n < d->problem->node_count; n++) {
        if (d->problem->nodes[n].type == type) {
            offer_type(d, n, &offers);
            type++;
        }
    }
}

static bool stage_has_room(const struct dispatcher *d, const struct sx_stage *stage)
{
    for (int j = 0; j < stage->job_count; j++) {
        const struct sx_job *job = stage->jobs[j];

        if (job->state == SX_JOB_RUNNING || !job->steerable)
            continue;
        for (int h = 0; h < d->cluster->all->snapshot->host_count; h++)
            if (sx_cluster_has_room(d->cluster, job, h))
                return true;
    }
    return false;
}

static void steer_stages(struct dispatcher *d)
{
    const struct sx_pipelines *all = d->cluster->all;
    const struct sx_pipeline *pipeline = &all->items[d->pipeline];

    for (int s = pipeline->first_stage; s >= 0 && !d->failed; s = all->stages[s].next) {
        struct sx_steered *slot = SX_PUSH(d->orders->steered, d->orders->steered_count);

        if (slot)
            *slot = (struct sx_steered){all->stages[s].id, pipeline->id,
                                        !stage_has_room(d, &all->stages[s])};
        d->failed |= !slot;
    }
}

/* Slurm does better alone with very short tasks, and with more starts than one answer may hold. */
static bool worth_steering(const struct dispatcher *d)
{
    int due = 0, ready = 0, brief = 0;

    for (int i = 0; i < d->waiting_count; i++) {
        int task = d->waiting[i];

        due += sx_timetable_due(d->table, d->problem, task);
        ready += origin_of(d, task)->ready;
        brief += origin_of(d, task)->ready && sx_rank_fastest(d->problem, task) < BRIEF;
    }
    return due <= 4 * MOST_STARTS && (brief < ready || ready < MOST_STARTS / 2);
}

int sx_dispatch(struct sx_cluster *cluster, int pipeline, const struct sx_outlook *outlook,
                const struct sx_timetable *table, struct sx_orders *orders)
{
    const struct sx_problem *problem = outlook->problem;
    struct dispatcher d = {cluster, pipeline, outlook, problem, table, orders};
    int first_steered = orders->steered_count;

    if (!SX_NEW(d.waiting, problem->task_count))
        return -1;
    for (int i = 0; i < problem->task_count; i++)
        if (sx_task_movable(&problem->tasks[table->plan.order[i]]))
            d.waiting[d.waiting_count++] = table->plan.order[i];
    for (int i = 0; i < d.waiting_count; i++)
        d.blind |= !outlook->origins[d.waiting[i]].trusted;
    if (worth_steering(&d)) {
        steer_stages(&d);
        start_tasks(&d, false);
        if (d.blind)
            start_tasks(&d, true);
        queue_head(&d);
        if (cluster->all->snapshot->hurried || contested(&d))
            make_offers(&d);
        for (int i = first_steered; i < orders->steered_count; i++)
            orders->steered[i].plenty = d.plenty;
    }
    free(d.waiting);
    return d.failed ? -1 : 0;
}
