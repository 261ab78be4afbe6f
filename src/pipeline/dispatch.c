#include "pipeline/dispatch.h"

#include <limits.h>
#include <math.h>
#include <stdlib.h>

#include "common/array.h"
#include "pipeline/queue.h"
#include "pipeline/manageable.h"

/* Each order costs slurmctld a job record of its own, made under its lock. */
enum {
    MOST_OFFERS = 32
};

/* Ratios of run times. */
#define HEAVY 2.5
#define ALIKE 1.1

struct dispatcher {
    struct sx_cluster *cluster;
    int pipeline;
    const struct sx_pipeline_problem *input;
    const struct sx_problem *problem;
    const struct sx_timed_schedule *timed;
    struct sx_placements *placements;
    int *waiting,
        waiting_count; /* movable tasks that have no order to start, in the plan's order */
    int starts;
    const struct sx_idle_wait *wait; /* NULL if no task may pass over a slot */
    bool blind; /* part of the plan rests on guesses, so none of it is worth an idle node */
    bool plenty, failed;
};

static const struct sx_task_ref *ref_of(const struct dispatcher *d, int task)
{
    return &d->input->refs[task];
}

static void order(struct dispatcher *d, int task, int node, enum sx_placement_action when)
{
    const struct sx_task_ref *ref = ref_of(d, task);
    struct sx_placement *slot = SX_PUSH(d->placements->items, d->placements->count);
    int host = d->input->cluster_node[node];

    if (slot)
        *slot =
            (struct sx_placement){ref->job->id, ref->task, host, when,
                                  (int)fmin(sx_problem_duration(d->problem, task, node), INT_MAX)};
    d->failed |=
        !slot || (when == SX_PLACEMENT_START &&
                  sx_cluster_allocate(d->cluster, ref->job, ref->task, host, d->pipeline) < 0);
    d->starts += when == SX_PLACEMENT_START;
}

static bool has_room(const struct dispatcher *d, int task, int node)
{
    return sx_cluster_has_room(d->cluster, ref_of(d, task)->job, d->input->cluster_node[node]);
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

static void start(struct dispatcher *d, int place, int node)
{
    if (node == SX_NOWHERE || d->starts == SX_MAX_STARTS || !has_room(d, d->waiting[place], node))
        return;
    order(d, d->waiting[place], node, SX_PLACEMENT_START);
    d->waiting[place] = -1;
}

static void drop_started(struct dispatcher *d)
{
    int left = 0;

    for (int i = 0; i < d->waiting_count; i++)
        if (d->waiting[i] >= 0)
            d->waiting[left++] = d->waiting[i];
    d->waiting_count = left;
}

static bool is_due(const struct dispatcher *d, int task)
{
    return ref_of(d, task)->ready && sx_timed_schedule_due(d->timed, d->problem, task);
}

/* A search may put a heavy task late where that costs nothing by the estimates. It is safer first,
 * since its errors are the largest. Returns its place, or else the due task's own. */
static int heaviest_for(const struct dispatcher *d, int place, int node)
{
    const struct sx_problem *problem = d->problem;
    int due = d->waiting[place], heaviest = place;
    double longest = HEAVY * sx_problem_duration(problem, due, node);

    for (int i = place + 1; i < d->waiting_count; i++) {
        int task = d->waiting[i];

        if (task < 0 || problem->tasks[task].stage != problem->tasks[due].stage ||
            !ref_of(d, task)->ready || is_due(d, task))
            continue;

        double seconds = sx_problem_duration(problem, task, node);

        if (seconds > longest &&
            seconds <= ALIKE * sx_problem_duration(problem, task, d->timed->plan.node[task]) &&
            has_room(d, task, node)) {
            longest = seconds;
            heaviest = i;
        }
    }
    return heaviest;
}

/* If a limit lets fewer start than are due, those get the best hosts. */
static void start_due(struct dispatcher *d)
{
    int due = 0;

    for (int i = 0; i < d->waiting_count; i++)
        due += is_due(d, d->waiting[i]);
    for (int i = 0; i < d->waiting_count; i++) {
        int task = d->waiting[i];

        if (task < 0 || !is_due(d, task))
            continue;

        int node = sx_cluster_headroom(d->cluster, ref_of(d, task)->job) < due--
                       ? best_room(d, task)
                       : d->timed->plan.node[task];

        if (node != SX_NOWHERE)
            start(d, heaviest_for(d, i, node), node);
    }
    drop_started(d);
}

struct candidate {
    int place; /* among the waiting tasks */
    double seconds;
};

static int shortest_first(const void *left, const void *right)
{
    const struct candidate *a = left, *b = right;

    return a->seconds != b->seconds ? (a->seconds < b->seconds ? -1 : 1) : a->place - b->place;
}

/* Lists the ready tasks that have room, with their times there. Returns their number. */
static int list_candidates(const struct dispatcher *d, struct candidate *candidates)
{
    const struct sx_job *full = NULL;
    int count = 0;

    for (int i = 0; i < d->waiting_count; i++) {
        int task = d->waiting[i];

        if (!ref_of(d, task)->ready || ref_of(d, task)->job == full)
            continue;

        int node = best_room(d, task);

        if (node == SX_NOWHERE)
            full = ref_of(d, task)->job;
        else
            candidates[count++] =
                (struct candidate){i, sx_problem_duration(d->problem, task, node)};
    }
    return count;
}

/* About how many tasks like this one could start now. */
static int count_room(const struct dispatcher *d, int task)
{
    int count = 0;

    for (int n = 0; n < d->problem->node_count; n++)
        if (has_room(d, task, n))
            count += d->cluster->nodes[d->input->cluster_node[n]].free.slots /
                     sx_task_slots(&d->problem->tasks[task], &d->problem->nodes[n]);
    return count;
}

static enum sx_idle_wait_reason wait_ground(const struct dispatcher *d, int task, double seconds)
{
    struct sx_pipeline_plan plan = {d->cluster, d->pipeline, d->input, d->timed};

    return sx_idle_wait_reason_for(d->wait, &plan, task, seconds);
}

/* Starts the tasks that the plan would hold beside room, unless they may wait. The plan has passed
 * these hosts over, so they get the shortest tasks; and of those, the longest gets the best host.
 * Returns whether any task is left waiting beside room that no other job must get. */
static bool fill_room(struct dispatcher *d, struct candidate *candidates, int count)
{
    int impatient = 0, patient = -1;

    for (int i = 0; i < count; i++) {
        int task = d->waiting[candidates[i].place];
        enum sx_idle_wait_reason ground = wait_ground(d, task, candidates[i].seconds);

        if (ground == SX_IDLE_WAIT_UNCONTESTED)
            patient = task;
        else if (ground == SX_IDLE_WAIT_NEVER)
            candidates[impatient++] = candidates[i];
    }
    if (!d->blind && impatient > 0) {
        sx_array_sort(candidates, impatient, sizeof(*candidates), shortest_first);

        int room = count_room(d, d->waiting[candidates[0].place]);

        for (int i = SX_MIN(room, impatient) - 1; i >= 0; i--)
            start(d, candidates[i].place, best_room(d, d->waiting[candidates[i].place]));
    }
    for (int i = 0; i < impatient; i++)
        if (d->waiting[candidates[i].place] >= 0)
            start(d, candidates[i].place, best_room(d, d->waiting[candidates[i].place]));
    drop_started(d);
    return patient >= 0 && best_room(d, patient) != SX_NOWHERE;
}

static void judge_wait(struct dispatcher *d, const struct sx_idle_waits *last,
                       struct sx_idle_waits *current)
{
    struct sx_pipeline_plan plan = {d->cluster, d->pipeline, d->input, d->timed};
    int ready = 0;

    for (int i = 0; i < d->waiting_count; i++)
        ready += ref_of(d, d->waiting[i])->ready;
    if (ready > 0 && !d->blind)
        d->failed |= sx_idle_wait_update(&plan, ready, last, current, &d->wait) < 0;
}

static bool use_room(struct dispatcher *d)
{
    struct candidate *candidates = SX_NEW(candidates, d->waiting_count);
    bool waits = candidates && fill_room(d, candidates, list_candidates(d, candidates));

    d->failed |= !candidates;
    free(candidates);
    return waits;
}

/* The first ready task queues for its node, and so keeps the pipeline's claim against jobs of
 * lower priority. If that node has room already, the plan is saving it for another task. That
 * is worth waiting for only while something runs. */
static void queue_head(struct dispatcher *d)
{
    bool running = d->starts > 0;

    for (int s = 0; s < d->cluster->all->items[d->pipeline].stage_count; s++)
        running |= d->input->stages[s].running > 0;
    for (int i = 0; i < d->waiting_count; i++) {
        int task = d->waiting[i], node = d->timed->plan.node[task];

        if (!ref_of(d, task)->ready)
            continue;
        /* The plan knows no limits, so its node may be the worst for the one task that can start.
         */
        if (sx_cluster_headroom(d->cluster, ref_of(d, task)->job) == 0)
            return;
        if (!has_room(d, task, node))
            order(d, task, node, SX_PLACEMENT_QUEUE);
        else if (!running)
            order(d, task, node, SX_PLACEMENT_START);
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
        bool join = !ref_of(d, parent)->job;
        int first = join ? problem->first_parent[parent] : e;
        int last = join ? problem->first_parent[parent + 1] : e + 1;

        for (int i = first; i < last; i++, running++)
            if (ref_of(d, problem->parents[i].task)->job->state != SX_JOB_RUNNING)
                return false;
    }
    return running == 1;
}

/* Lists the tasks that should take a slot of the node's type: first those that are planned for that
 * type. Of the others the shortest follow, as a slot that is passed over goes to another job. */
static int list_offers(const struct dispatcher *d, int node, struct candidate *candidates)
{
    const struct sx_problem *problem = d->problem;
    int count = 0;

    for (int i = 0; i < d->waiting_count; i++) {
        int task = d->waiting[i];
        double seconds = sx_problem_duration(problem, task, node);
        bool planned = problem->nodes[d->timed->plan.node[task]].type == problem->nodes[node].type;

        if (isfinite(seconds) && (ref_of(d, task)->ready || about_to_be_ready(d, task)) &&
            (planned || wait_ground(d, task, seconds) == SX_IDLE_WAIT_NEVER))
            candidates[count++] = (struct candidate){i, planned ? 0 : seconds};
    }
    sx_array_sort(candidates, count, sizeof(*candidates), shortest_first);
    return count;
}

/* Says which tasks should take a slot of the node's type, should one free up at once. */
static void offer_type(struct dispatcher *d, int node, struct candidate *candidates, int *offers)
{
    int count = list_offers(d, node, candidates), made = 0, spares = 0;

    for (int i = 0; i < count; i++) {
        int task = d->waiting[candidates[i].place];
        bool ready = ref_of(d, task)->ready;

        if (!ready && spares > 0)
            continue;
        if (made == SX_MAX_STANDBYS_PER_TYPE || *offers == MOST_OFFERS) {
            d->plenty = true;
            return;
        }
        order(d, task, node, ready ? SX_PLACEMENT_STANDBY : SX_PLACEMENT_STANDBY_EARLY);
        *(ready ? &made : &spares) += 1;
        ++*offers;
    }
}

static void make_offers(struct dispatcher *d)
{
    struct candidate *candidates = SX_NEW(candidates, d->waiting_count);
    int offers = 0;

    /* Types are numbered in the order of their first nodes. */
    for (int n = 0, type = 0; candidates && n < d->problem->node_count; n++) {
        if (d->problem->nodes[n].type == type) {
            offer_type(d, n, candidates, &offers);
            type++;
        }
    }
    d->failed |= !candidates;
    free(candidates);
}

static bool stage_has_room(const struct dispatcher *d, const struct sx_stage *stage)
{
    for (int j = 0; j < stage->job_count; j++) {
        const struct sx_job *job = stage->jobs[j];

        if (job->state == SX_JOB_RUNNING || !job->manageable)
            continue;
        for (int h = 0; h < d->cluster->all->snapshot->node_count; h++)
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
        struct sx_managed_job *slot = SX_PUSH(d->placements->jobs, d->placements->job_count);

        if (slot)
            *slot = (struct sx_managed_job){all->stages[s].id, pipeline->id,
                                            !stage_has_room(d, &all->stages[s])};
        d->failed |= !slot;
    }
}

/* Tells each stage of the plan's waits, and of its next start. */
static void describe_stages(struct dispatcher *d, struct sx_managed_job *stages, bool waits)
{
    double now = d->cluster->all->snapshot->now;

    for (int s = 0; s < d->cluster->all->items[d->pipeline].stage_count; s++) {
        stages[s].standby_overflow = d->plenty;
        stages[s].waits = waits;
        stages[s].in_order = d->input->stages[s].in_order;
    }
    for (int i = d->waiting_count - 1; i >= 0; i--)
        stages[d->problem->tasks[d->waiting[i]].stage].start =
            (int64_t)ceil(now + fmin(d->timed->start[d->waiting[i]], SX_MAX_SECONDS));
}

int sx_dispatch(struct sx_cluster *cluster, int pipeline, const struct sx_pipeline_problem *input,
                const struct sx_timed_schedule *timed, const struct sx_idle_waits *last_waits,
                struct sx_idle_waits *waits, struct sx_placements *placements)
{
    const struct sx_problem *problem = input->problem;
    struct dispatcher d = {cluster, pipeline, input, problem, timed, placements};
    int first_steered = placements->job_count;

    if (!SX_NEW(d.waiting, problem->task_count))
        return -1;
    for (int i = 0; i < problem->task_count; i++)
        if (sx_task_movable(&problem->tasks[timed->plan.order[i]]))
            d.waiting[d.waiting_count++] = timed->plan.order[i];
    for (int i = 0; i < d.waiting_count; i++)
        d.blind |= !input->refs[d.waiting[i]].trusted;
    if (sx_pipeline_is_manageable(cluster, pipeline, input, timed)) {
        steer_stages(&d);
        start_due(&d);
        judge_wait(&d, last_waits, waits);

        bool waiting = use_room(&d);

        queue_head(&d);
        if (cluster->all->snapshot->throttled || sx_queue_is_contested(cluster->all, pipeline))
            make_offers(&d);
        if (!d.failed)
            describe_stages(&d, &placements->jobs[first_steered], waiting);
    }
    free(d.waiting);
    return d.failed ? -1 : 0;
}
