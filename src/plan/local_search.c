#include "plan/local_search.h"

#include <stdlib.h>
#include <string.h>

#include "common/array.h"
#include "common/random.h"

enum {
    MOVES_PER_CHAIN = 24
};

struct local_search {
    const struct sx_problem *problem;
    uint64_t *random;
    int *position; /* by task, in the best plan's order */
    int first;     /* running tasks keep the positions before this */
    int *critical, critical_count;
    double *start, *end;
    float *factor;
};

/* The task whose end, or whose start, let this one start; or -1. */
static int blocker(const struct local_search *search, const struct sx_schedule *plan, int task)
{
    const struct sx_problem *problem = search->problem;
    double start = search->start[task];

    for (int e = problem->first_parent[task]; e < problem->first_parent[task + 1]; e++) {
        const struct sx_task_link *link = &problem->parents[e];

        if (search->end[link->task] == start || search->end[link->task] + link->cost == start)
            return link->task;
    }
    for (int i = search->position[task] - 1; i >= 0; i--) {
        int other = plan->order[i];

        if (plan->node[other] == plan->node[task] &&
            (search->end[other] == start || search->start[other] == start))
            return other;
    }
    return -1;
}

/* Finds the chain of tasks that decides the makespan in one of the draws. */
static void find_critical_chain(struct local_search *search, struct sx_search_worker *worker)
{
    const struct sx_problem *problem = search->problem;
    const struct sx_schedule *plan = &worker->best.plan;
    int tasks = problem->task_count, task = -1;
    size_t block = sx_random_below(search->random, worker->draws->blocks);
    const float *draw = worker->draws->factor + block * tasks * SX_LANES +
                        sx_random_below(search->random, SX_LANES);

    for (int i = 0; i < tasks; i++) {
        search->position[plan->order[i]] = i;
        search->factor[i] = draw[(size_t)i * SX_LANES];
    }
    sx_schedule_eval_load(worker->eval, plan);
    worker->work_s += worker->block_work_s;

    double makespan =
        sx_schedule_eval_exact(worker->eval, search->factor, search->start, search->end);

    for (int t = 0; t < tasks; t++)
        task = search->end[t] == makespan ? t : task;
    for (search->critical_count = 0; task >= 0; task = blocker(search, plan, task))
        if (sx_task_movable(&problem->tasks[task]))
            search->critical[search->critical_count++] = task;
}

/* The positions that the task could take between its parents and its children. */
static void window(const struct local_search *search, int task, int *low, int *high)
{
    const struct sx_problem *problem = search->problem;

    *low = search->first;
    *high = problem->task_count - 1;
    for (int e = problem->first_parent[task]; e < problem->first_parent[task + 1]; e++)
        *low = SX_MAX(*low, search->position[problem->parents[e].task] + 1);
    for (int e = problem->first_child[task]; e < problem->first_child[task + 1]; e++)
        *high = SX_MIN(*high, search->position[problem->children[e].task] - 1);
}

/* A position from low to high, more likely near from. */
static int near(const struct local_search *search, int from, int low, int high)
{
    int reach = (int)pow(high - low + 2, sx_random_unit(search->random)) + 4;

    low = SX_MAX(low, from - reach);
    high = SX_MIN(high, from + reach);
    return low + sx_random_below(search->random, high - low + 1);
}

static bool shift(const struct local_search *search, struct sx_schedule *plan, int task)
{
    int from = search->position[task], low, high;

    window(search, task, &low, &high);

    int to = near(search, from, low, high);

    if (to < from)
        memmove(&plan->order[to + 1], &plan->order[to], (from - to) * sizeof(int));
    else
        memmove(&plan->order[from], &plan->order[from + 1], (to - from) * sizeof(int));
    plan->order[to] = task;
    return to != from;
}

static bool relocate(const struct local_search *search, struct sx_schedule *plan, int task)
{
    int node = sx_random_below(search->random, search->problem->node_count);

    if (node == plan->node[task] || !sx_problem_fits(search->problem, task, node))
        return false;
    plan->node[task] = node;
    return true;
}

/* Two tasks exchange nodes and, where their dependencies allow, positions. */
static bool exchange(const struct local_search *search, struct sx_schedule *plan, int task)
{
    const struct sx_problem *problem = search->problem;
    int here = search->position[task], node = plan->node[task], low, high, other_low, other_high;
    int there = near(search, here, search->first, problem->task_count - 1);
    int other = plan->order[there];

    if (other == task || !sx_task_movable(&problem->tasks[other]) ||
        !sx_problem_fits(problem, other, node) ||
        !sx_problem_fits(problem, task, plan->node[other]))
        return false;
    plan->node[task] = plan->node[other];
    plan->node[other] = node;
    window(search, task, &low, &high);
    window(search, other, &other_low, &other_high);
    if (there < low || there > high || here < other_low || here > other_high)
        return plan->node[task] != node;
    plan->order[here] = other;
    plan->order[there] = task;
    return true;
}

/* Changes a copy of the best plan a little. False if that came to nothing. */
static bool mutate(const struct local_search *search, struct sx_schedule *plan)
{
    int task = search->critical_count > 0 && sx_random_below(search->random, 3)
                   ? search->critical[sx_random_below(search->random, search->critical_count)]
                   : sx_random_below(search->random, plan->count);

    if (!sx_task_movable(&search->problem->tasks[task]))
        return false;
    switch (sx_random_below(search->random, 6)) {
    case 0:
        return shift(search, plan, task);
    case 1:
        return relocate(search, plan, task);
    case 2:
        shift(search, plan, task);
        return relocate(search, plan, task);
    default:
        return exchange(search, plan, task);
    }
}

int sx_local_search(struct sx_search_worker *worker, double deadline)
{
    const struct sx_problem *problem = worker->problem;
    struct local_search search = {.problem = problem, .random = &worker->random};
    int tasks = problem->task_count, rc = -1;
    long long max_failures = 0, failures = 0;

    if (!SX_NEW(search.position, tasks) || !SX_NEW(search.critical, tasks) ||
        !SX_NEW(search.start, tasks) || !SX_NEW(search.end, tasks) || !SX_NEW(search.factor, tasks))
        goto done;
    for (int t = 0; t < tasks; t++) {
        search.first += problem->tasks[t].fixed != SX_NOWHERE;
        max_failures += sx_task_movable(&problem->tasks[t]) ? 200 : 0;
    }
    for (; failures < max_failures && sx_search_worker_now(worker) < deadline; failures++) {
        if (failures % MOVES_PER_CHAIN == 0)
            find_critical_chain(&search, worker);
        sx_schedule_copy(&worker->trial.plan, &worker->best.plan);
        if (mutate(&search, &worker->trial.plan) && sx_search_worker_evaluate(worker))
            failures = -1;
    }
    rc = 0;
done:
    free(search.position);
    free(search.critical);
    free(search.start);
    free(search.end);
    free(search.factor);
    return rc;
}
