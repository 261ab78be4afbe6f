#include "plan/lower_bound.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "common/array.h"
#include "plan/problem.h"
#include "plan/rank.h"

enum {
    PRICE_SAMPLE = 4096,
    BOUND_ROUNDS = 200,
    LEVELS = 32
};

static int cheapest_type(const struct sx_problem *problem, const double *price, int task)
{
    const double *runtime = sx_problem_runtimes(problem, task);
    double least = INFINITY;
    int best = 0;

    for (int type = 0; type < problem->type_count; type++) {
        if (runtime[type] * price[type] < least) {
            least = runtime[type] * price[type];
            best = type;
        }
    }
    return best;
}

static double task_cost(const struct sx_problem *problem, const double *price, int task)
{
    int type = cheapest_type(problem, price, task);

    return problem->tasks[task].cpus * sx_problem_runtimes(problem, task)[type] * price[type];
}

/* Puts each task of an even sample on its cheapest type, and returns what all of it costs. */
static double assign_cheapest(const struct sx_problem *problem, const double *price, double *load)
{
    double cost = 0, stride = fmax(1, (double)problem->task_count / PRICE_SAMPLE);

    memset(load, 0, problem->type_count * sizeof(*load));
    for (int i = 0; i * stride < problem->task_count; i++) {
        int task = (int)(i * stride), type = cheapest_type(problem, price, task);
        double work = problem->tasks[task].cpus * sx_problem_runtimes(problem, task)[type];

        load[type] += work;
        cost += work * price[type];
    }
    return cost;
}

int sx_lower_bound_prices(const struct sx_problem *problem, int rounds, double *price)
{
    int types = problem->type_count;
    double *slots = SX_NEW(slots, 3 * (size_t)types), best = -1;

    if (!slots)
        return -1;

    double *trial = slots + types, *load = trial + types;

    for (int n = 0; n < problem->node_count; n++)
        slots[problem->nodes[n].type] += problem->nodes[n].slots / problem->nodes[n].slowdown;
    for (int type = 0; type < types; type++)
        trial[type] = 1;
    /* Overloaded types get dearer and idle ones cheaper: subgradient ascent. */
    for (int round = 0; round < rounds; round++) {
        double total = 0, step = 0.5 * pow(0.004, (double)round / rounds);

        for (int type = 0; type < types; type++)
            total += trial[type] * slots[type];
        for (int type = 0; total > 0 && type < types; type++)
            trial[type] /= total;

        double cost = assign_cheapest(problem, trial, load);

        if (cost > best) {
            best = cost;
            memcpy(price, trial, types * sizeof(*price));
        }
        for (int type = 0; cost > 0 && type < types; type++)
            if (slots[type] > 0)
                trial[type] *= exp(step * fmin(load[type] / slots[type] / cost - 1, 1));
    }
    free(slots);
    return 0;
}

/* The least time before (upward) or after each task, with no transfers and no waiting. */
static void shortest_paths(const struct sx_problem *problem, bool upward, double min_slowdown,
                           double *path_s)
{
    const int *first = upward ? problem->first_parent : problem->first_child;
    const struct sx_task_link *links = upward ? problem->parents : problem->children;

    for (int i = 0; i < problem->task_count; i++) {
        int task = problem->topological[upward ? i : problem->task_count - 1 - i];

        path_s[task] = upward ? problem->tasks[task].release : 0;
        for (int e = first[task]; e < first[task + 1]; e++)
            path_s[task] =
                fmax(path_s[task], path_s[links[e].task] +
                                       min_slowdown * sx_rank_fastest(problem, links[e].task));
    }
}

struct work_group {
    double cost, head, tail;
};

static void merge(struct work_group *into, struct work_group other)
{
    into->cost += other.cost;
    into->head = fmin(into->head, other.head);
    into->tail = fmin(into->tail, other.tail);
}

/* Tasks that cannot start before h, and leave at least q to do, need h + their cost + q. */
static double energetic_bound(const struct sx_problem *problem, const double *price,
                              const double *head, const double *tail, double path)
{
    struct work_group grid[LEVELS + 1][LEVELS + 1], none = {.head = path, .tail = path};
    double bound = 0;

    for (int h = 0; h <= LEVELS; h++)
        for (int q = 0; q <= LEVELS; q++)
            grid[h][q] = none;
    for (int t = 0; t < problem->task_count; t++) {
        if (problem->tasks[t].background)
            continue;

        struct work_group *cell =
            &grid[(int)(head[t] / path * (LEVELS - 1))][(int)(tail[t] / path * (LEVELS - 1))];

        merge(cell, (struct work_group){
                        .cost = task_cost(problem, price, t), .head = head[t], .tail = tail[t]});
    }
    for (int h = LEVELS - 1; h >= 0; h--) {
        struct work_group row = none;

        for (int q = LEVELS - 1; q >= 0; q--) {
            struct work_group *cell = &grid[h][q];

            merge(&row, *cell);
            *cell = row;
            merge(cell, grid[h + 1][q]);
            if (cell->cost > 0)
                bound = fmax(bound, cell->head + cell->cost + cell->tail);
        }
    }
    return bound;
}

double sx_lower_bound_makespan(const struct sx_problem *problem)
{
    int tasks = problem->task_count;
    double *head = SX_NEW(head, 2 * (size_t)tasks + problem->type_count), min_slowdown = 1,
           path = 0;

    if (!head)
        return -1;

    double *tail = head + tasks, *price = tail + tasks;

    if (sx_lower_bound_prices(problem, BOUND_ROUNDS, price) < 0) {
        free(head);
        return -1;
    }
    for (int n = 0; n < problem->node_count; n++)
        min_slowdown = fmin(min_slowdown, problem->nodes[n].slowdown);
    shortest_paths(problem, true, min_slowdown, head);
    shortest_paths(problem, false, min_slowdown, tail);
    for (int t = 0; t < tasks; t++)
        if (!problem->tasks[t].background)
            path = fmax(path, head[t] + min_slowdown * sx_rank_fastest(problem, t) + tail[t]);

    double bound = path > 0 ? fmax(path, energetic_bound(problem, price, head, tail, path)) : 0;

    free(head);
    return bound;
}
