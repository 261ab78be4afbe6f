#include "sim/world.h"

#include <stdlib.h>

#include "common/array.h"
#include "common/random.h"
#include "plan/noise.h"
#include "plan/task_order.h"
#include "plan/rank.h"
#include "plan/resource_profile.h"
#include "plan/timed_schedule.h"

struct run {
    int node;
    double start, end; /* INFINITY until it starts */
};

struct world {
    const struct sx_problem *problem;
    const float *factor;
    double now;
    double alarm; /* when the policy wants to look again, if nothing ends before */
    struct run *runs;
    struct sx_resource_set *free; /* by node */
    int *by_rank;
    struct sx_plan_hint *planned; /* by task */
    int *number;                  /* by task, its number in the problem of what is left, or -1 */
};

static bool started(const struct world *world, int task)
{
    return world->runs[task].start < INFINITY;
}

static bool ended(const struct world *world, int task)
{
    return world->runs[task].end <= world->now;
}

static struct sx_resource_set load_of(const struct world *world, int task, int node)
{
    const struct sx_task *t = &world->problem->tasks[task];

    return (struct sx_resource_set){sx_task_slots(t, &world->problem->nodes[node]), t->gpus,
                                    t->memory};
}

static void occupy(struct world *world, int task)
{
    int node = world->runs[task].node;

    if (node != SX_NOWHERE) {
        struct sx_resource_set load = load_of(world, task, node), *free = &world->free[node];

        *free = (struct sx_resource_set){free->slots - load.slots, free->gpus - load.gpus,
                                         free->memory - load.memory};
    }
}

/* When the task has its inputs on the node; INFINITY until its parents have ended. As in a fixed
 * plan, data counts as having been on its way since its parent's end. */
static double inputs_at(const struct world *world, int task, int node)
{
    const struct sx_problem *problem = world->problem;
    double at = sx_problem_release(problem, task, node);

    for (int e = problem->first_parent[task]; e < problem->first_parent[task + 1]; e++) {
        const struct sx_task_link *link = &problem->parents[e];
        const struct run *parent = &world->runs[link->task];

        if (!ended(world, link->task))
            return INFINITY;
        at = fmax(at, parent->end + (node != SX_NOWHERE && parent->node == node ? 0 : link->cost));
    }
    return at;
}

/* Starts the task if it can start now. If it only lacks data, sets the alarm. */
static void try_start(struct world *world, int task, int node)
{
    double at = inputs_at(world, task, node);

    if (node != SX_NOWHERE &&
        !sx_resource_set_covers(world->free[node], load_of(world, task, node)))
        return;
    if (at > world->now) {
        world->alarm = fmin(world->alarm, at);
        return;
    }
    world->runs[task] = (struct run){node, world->now,
                                     world->now + sx_problem_duration(world->problem, task, node) *
                                                      world->factor[task]};
    occupy(world, task);
    if (ended(world, task))
        world->alarm = world->now;
}

static bool has_room(const struct world *world, int task, int node)
{
    return sx_resource_set_covers(world->free[node], load_of(world, task, node)) &&
           sx_problem_fits(world->problem, task, node);
}

/* The free node on which a ready task would end first, or SX_NOWHERE. */
static int best_free_node(const struct world *world, int task)
{
    double best_end = INFINITY;
    int best = SX_NOWHERE;

    if (started(world, task) || isinf(inputs_at(world, task, SX_NOWHERE)))
        return SX_NOWHERE;
    for (int n = 0; n < world->problem->node_count; n++) {
        if (!has_room(world, task, n))
            continue;

        double end = fmax(world->now, inputs_at(world, task, n)) +
                     sx_problem_duration(world->problem, task, n);

        if (end < best_end) {
            best_end = end;
            best = n;
        }
    }
    return best;
}

static void dispatch_greedily(struct world *world)
{
    for (int i = 0; i < world->problem->task_count; i++) {
        int task = world->by_rank[i], node = best_free_node(world, task);

        if (node != SX_NOWHERE)
            try_start(world, task, node);
    }
}

/* Adds what is left of a task that has not ended. */
static int add_remainder(struct world *world, struct sx_problem *rest, int t)
{
    const struct sx_problem *problem = world->problem;
    struct sx_task *task = sx_problem_add_task(rest, NULL, NULL);
    const struct run *run = &world->runs[t];

    if (!task)
        return -1;

    double *runtime = sx_problem_runtimes(rest, world->number[t] = rest->task_count - 1), scale = 1;

    *task = problem->tasks[t];
    task->release = fmax(task->release - world->now, 0);
    if (started(world, t)) {
        double mean = sx_problem_duration(problem, t, run->node);

        task->fixed = run->node;
        scale = sx_noise_remaining(problem->noise, mean, world->now - run->start, &task->cv) / mean;
    }
    for (int type = 0; type < problem->type_count; type++)
        runtime[type] = scale * sx_problem_runtimes(problem, t)[type];
    return 0;
}

/* Adds a waiting task's edges. Data that is still on its way hangs from a step of no length. */
static int add_inputs(struct world *world, struct sx_problem *rest, int t)
{
    const struct sx_problem *problem = world->problem;

    for (int e = problem->first_parent[t]; e < problem->first_parent[t + 1]; e++) {
        int parent = problem->parents[e].task, *from = &world->number[parent];
        double cost = problem->parents[e].cost;

        if (ended(world, parent)) {
            cost = world->runs[parent].end + cost - world->now;
            if (cost <= 0)
                continue;
            if (*from < 0 && (*from = sx_problem_add_delay(rest, NULL, 0, NULL)) < 0)
                return -1;
            rest->tasks[*from].fixed = world->runs[parent].node;
        }
        if (sx_problem_add_edge(rest, *from, world->number[t], cost, NULL) < 0)
            return -1;
    }
    return 0;
}

static struct sx_problem *what_is_left(struct world *world)
{
    const struct sx_problem *problem = world->problem;
    struct sx_problem *rest = sx_problem_create(problem->type_count, NULL);

    if (!rest)
        return NULL;
    rest->noise = problem->noise;
    for (int n = 0; n < problem->node_count; n++) {
        struct sx_plan_node *node = sx_problem_add_node(rest, NULL, 0, NULL);

        if (!node)
            goto fail;
        *node = problem->nodes[n];
    }
    for (int t = 0; t < problem->task_count; t++) {
        world->number[t] = -1;
        if (!ended(world, t) && add_remainder(world, rest, t) < 0)
            goto fail;
    }
    for (int t = 0; t < problem->task_count; t++)
        if (!started(world, t) && add_inputs(world, rest, t) < 0)
            goto fail;
    if (sx_problem_seal(rest, NULL) == 0)
        return rest;
fail:
    sx_problem_destroy(rest);
    return NULL;
}

static void follow(struct world *world, const struct sx_problem *rest,
                   const struct sx_timed_schedule *table)
{
    for (int t = 0; t < world->problem->task_count; t++) {
        int number = world->number[t];

        if (started(world, t) || !sx_task_movable(&rest->tasks[number]))
            continue;
        world->planned[t] =
            (struct sx_plan_hint){table->plan.node[number], world->now + table->start[number]};
        if (sx_timed_schedule_due(table, rest, number))
            try_start(world, t, table->plan.node[number]);
        else if (has_room(world, t, table->plan.node[number]) &&
                 inputs_at(world, t, table->plan.node[number]) > world->now)
            world->alarm = fmin(world->alarm, inputs_at(world, t, table->plan.node[number]));
    }
}

static int dispatch_by_plan(struct world *world, struct sx_plan_options *options)
{
    int tasks = world->problem->task_count, rc = -1;
    struct sx_timed_schedule table = {0};
    struct sx_plan_hint *precedent = NULL;
    bool choice = false;

    for (int t = 0; t < tasks && !choice; t++)
        choice = best_free_node(world, t) != SX_NOWHERE;
    if (!choice)
        return 0;

    struct sx_problem *rest = what_is_left(world);

    if (rest && SX_NEW(precedent, rest->task_count)) {
        for (int t = 0; t < tasks; t++)
            if (world->number[t] >= 0)
                precedent[world->number[t]] = world->planned[t];
        options->hints = precedent;
        options->seed++;
        if ((rc = sx_timed_schedule_make(&table, rest, options, NULL)) == 0)
            follow(world, rest, &table);
    }
    options->hints = NULL;
    sx_timed_schedule_clear(&table);
    sx_problem_destroy(rest);
    free(precedent);
    return rc;
}

/* Brings the world up to its clock: frees what has ended, and starts the steps that can. */
static void settle(struct world *world)
{
    const struct sx_problem *problem = world->problem;

    world->alarm = INFINITY;
    for (int n = 0; n < problem->node_count; n++)
        world->free[n] = (struct sx_resource_set){problem->nodes[n].slots, problem->nodes[n].gpus,
                                                  problem->nodes[n].memory};
    for (int i = 0; i < problem->task_count; i++) {
        int task = problem->topological[i];

        if (started(world, task) && !ended(world, task))
            occupy(world, task);
        else if (!started(world, task) && problem->tasks[task].cpus == 0)
            try_start(world, task, SX_NOWHERE);
    }
}

static int rank_tasks(struct world *world)
{
    const struct sx_problem *problem = world->problem;
    double *rank = sx_rank_means(problem, problem->runtime);
    uint64_t *scratch = SX_NEW(scratch, 2 * (size_t)problem->task_count);
    bool ok = rank && scratch;

    if (ok) {
        sx_rank_upward(problem, rank, rank);
        sx_task_order_sort(rank, -1, problem->topological, world->by_rank, problem->task_count,
                           scratch);
    }
    free(rank);
    free(scratch);
    return ok ? 0 : -1;
}

double sx_world_run(const struct sx_problem *problem, const float *factor,
                    enum sx_world_policy policy, const struct sx_plan_options *options)
{
    struct world world = {.problem = problem, .factor = factor};
    struct sx_plan_options replanning = *options;
    int tasks = problem->task_count;
    double makespan = -1;

    if (!SX_NEW(world.runs, tasks) || !SX_NEW(world.free, problem->node_count) ||
        !SX_NEW(world.by_rank, tasks) || !SX_NEW(world.planned, tasks) ||
        !SX_NEW(world.number, tasks) || rank_tasks(&world) < 0)
        goto done;
    for (int t = 0; t < tasks; t++) {
        world.runs[t] = (struct run){SX_NOWHERE, INFINITY, INFINITY};
        world.planned[t].node = SX_NOWHERE;
    }
    replanning.budget *= SX_FIRST_PLAN_EFFORT;
    for (double next = 0; next < INFINITY;) {
        world.now = next;
        settle(&world);
        if (policy == SX_WORLD_GREEDY)
            dispatch_greedily(&world);
        else if (dispatch_by_plan(&world, &replanning) < 0)
            goto done;
        replanning.budget = options->budget;
        next = world.alarm;
        for (int t = 0; t < tasks; t++)
            if (!ended(&world, t))
                next = fmin(next, world.runs[t].end);
    }
    makespan = 0;
    for (int t = 0; t < tasks; t++)
        makespan = fmax(makespan, world.runs[t].end);
done:
    free(world.runs);
    free(world.free);
    free(world.by_rank);
    free(world.planned);
    free(world.number);
    return makespan;
}
