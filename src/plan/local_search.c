#include "plan/local_search.h"

#include <stdlib.h>
#include <string.h>

#include "common/array.h"
#include "common/random.h"

enum {
    MOVES_PER_SURVEY = 24
};

struct bench {
    const struct sx_problem *problem;
    uint64_t *random;
    int *position; /* by task, in the best plan's order */
    int first;     /* running tasks keep the positions before this */
    int *culprits, culprit_count;
    double *start, *end;
    float *factor;
};

/* The task whose end, or whose start, let this one start; or -1. */
static int blocker(const struct bench *bench, const struct sx_schedule *plan, int task)
{
    const struct sx_problem *problem = bench->problem;
    double start = bench->start[task];

    for (int e = problem->first_parent[task]; e < problem->first_parent[task + 1]; e++) {
        const struct sx_task_link *link = &problem->parents[e];

        if (bench->end[link->task] == start || bench->end[link->task] + link->cost == start)
            return link->task;
    }
    for (int i = bench->position[task] - 1; i >= 0; i--) {
        int other = plan->order[i];

        if (plan->node[other] == plan->node[task] &&
            (bench->end[other] == start || bench->start[other] == start))
            return other;
    }
    return -1;
}

/* Finds the chain of tasks that decides the makespan in one of the draws. */
static void survey(struct bench *bench, struct sx_search_worker *runner)
{
    const struct sx_problem *problem = bench->problem;
    const struct sx_schedule *plan = &runner->best.plan;
    int tasks = problem->task_count, task = -1;
    size_t block = sx_random_below(bench->random, runner->course->blocks);
    const float *draw = runner->course->factor + block * tasks * SX_LANES +
                        sx_random_below(bench->random, SX_LANES);

    for (int i = 0; i < tasks; i++) {
        bench->position[plan->order[i]] = i;
        bench->factor[i] = draw[(size_t)i * SX_LANES];
    }
    sx_schedule_eval_load(runner->replay, plan);
    runner->work += runner->block_work;

    double makespan =
        sx_schedule_eval_exact(runner->replay, bench->factor, bench->start, bench->end);

    for (int t = 0; t < tasks; t++)
        task = bench->end[t] == makespan ? t : task;
    for (bench->culprit_count = 0; task >= 0; task = blocker(bench, plan, task))
        if (sx_task_movable(&problem->tasks[task]))
            bench->culprits[bench->culprit_count++] = task;
}

/* The positions that the task could take between its parents and its children. */
static void window(const struct bench *bench, int task, int *low, int *high)
{
    const struct sx_problem *problem = bench->problem;

    *low = bench->first;
    *high = problem->task_count - 1;
    for (int e = problem->first_parent[task]; e < problem->first_parent[task + 1]; e++)
        *low = SX_MAX(*low, bench->position[problem->parents[e].task] + 1);
    for (int e = problem->first_child[task]; e < problem->first_child[task + 1]; e++)
        *high = SX_MIN(*high, bench->position[problem->children[e].task] - 1);
}

/* A position from low to high, more likely near from. */
static int near(const struct bench *bench, int from, int low, int high)
{
    int reach = (int)pow(high - low + 2, sx_random_unit(bench->random)) + 4;

    low = SX_MAX(low, from - reach);
    high = SX_MIN(high, from + reach);
    return low + sx_random_below(bench->random, high - low + 1);
}

static bool shift(const struct bench *bench, struct sx_schedule *plan, int task)
{
    int from = bench->position[task], low, high;

    window(bench, task, &low, &high);

    int to = near(bench, from, low, high);

    if (to < from)
        memmove(&plan->order[to + 1], &plan->order[to], (from - to) * sizeof(int));
    else
        memmove(&plan->order[from], &plan->order[from + 1], (to - from) * sizeof(int));
    plan->order[to] = task;
    return to != from;
}

static bool relocate(const struct bench *bench, struct sx_schedule *plan, int task)
{
    int node = sx_random_below(bench->random, bench->problem->node_count);

    if (node == plan->node[task] || !sx_problem_fits(bench->problem, task, node))
        return false;
    plan->node[task] = node;
    return true;
}

/* Two tasks exchange nodes and, where their dependencies allow, positions. */
static bool exchange(const struct bench *bench, struct sx_schedule *plan, int task)
{
    const struct sx_problem *problem = bench->problem;
    int here = bench->position[task], node = plan->node[task], low, high, other_low, other_high;
    int there = near(bench, here, bench->first, problem->task_count - 1);
    int other = plan->order[there];

    if (other == task || !sx_task_movable(&problem->tasks[other]) ||
        !sx_problem_fits(problem, other, node) ||
        !sx_problem_fits(problem, task, plan->node[other]))
        return false;
    plan->node[task] = plan->node[other];
    plan->node[other] = node;
    window(bench, task, &low, &high);
    window(bench, other, &other_low, &other_high);
    if (there < low || there > high || here < other_low || here > other_high)
        return plan->node[task] != node;
    plan->order[here] = other;
    plan->order[there] = task;
    return true;
}

/* Changes a copy of the best plan a little. False if that came to nothing. */
static bool mutate(const struct bench *bench, struct sx_schedule *plan)
{
    int task = bench->culprit_count > 0 && sx_random_below(bench->random, 3)
                   ? bench->culprits[sx_random_below(bench->random, bench->culprit_count)]
                   : sx_random_below(bench->random, plan->count);

    if (!sx_task_movable(&bench->problem->tasks[task]))
        return false;
    switch (sx_random_below(bench->random, 6)) {
    case 0:
        return shift(bench, plan, task);
    case 1:
        return relocate(bench, plan, task);
    case 2:
        shift(bench, plan, task);
        return relocate(bench, plan, task);
    default:
        return exchange(bench, plan, task);
    }
}

int sx_local_search(struct sx_search_worker *runner, double deadline)
{
    const struct sx_problem *problem = runner->problem;
    struct bench bench = {.problem = problem, .random = &runner->random};
    int tasks = problem->task_count, rc = -1;
    long long patience = 0, losses = 0;

    if (!SX_NEW(bench.position, tasks) || !SX_NEW(bench.culprits, tasks) ||
        !SX_NEW(bench.start, tasks) || !SX_NEW(bench.end, tasks) || !SX_NEW(bench.factor, tasks))
        goto done;
    for (int t = 0; t < tasks; t++) {
        bench.first += problem->tasks[t].fixed != SX_NOWHERE;
        patience += sx_task_movable(&problem->tasks[t]) ? 200 : 0;
    }
    for (; losses < patience && sx_search_worker_now(runner) < deadline; losses++) {
        if (losses % MOVES_PER_SURVEY == 0)
            survey(&bench, runner);
        sx_schedule_copy(&runner->trial.plan, &runner->best.plan);
        if (mutate(&bench, &runner->trial.plan) && sx_search_worker_evaluate(runner))
            losses = -1;
    }
    rc = 0;
done:
    free(bench.position);
    free(bench.culprits);
    free(bench.start);
    free(bench.end);
    free(bench.factor);
    return rc;
}
