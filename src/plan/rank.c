#include "plan/rank.h"

#include <math.h>
#include <stdlib.h>

#include "common/array.h"
#include "plan/problem.h"

static double mean(const struct sx_problem *problem, const double *table, int task)
{
    size_t row = (size_t)task * problem->type_count;
    double sum = 0, shares = 0;

    for (size_t i = row; i < row + problem->type_count; i++) {
        if (problem->type_share[i] > 0) {
            sum += problem->type_share[i] * table[i];
            shares += problem->type_share[i];
        }
    }
    return sum / shares;
}

double *sx_rank_means(const struct sx_problem *problem, const double *table)
{
    double *means = SX_NEW(means, problem->task_count);

    for (int t = 0; means && t < problem->task_count; t++)
        means[t] = mean(problem, table, t);
    return means;
}

double sx_rank_fastest(const struct sx_problem *problem, int task)
{
    const double *runtime = sx_problem_runtimes(problem, task);
    double least = INFINITY;

    for (int type = 0; type < problem->type_count; type++)
        least = SX_MIN(least, runtime[type]);
    return least;
}

void sx_rank_upward(const struct sx_problem *problem, const double *weight, double *rank)
{
    for (int i = problem->task_count - 1; i >= 0; i--) {
        int task = problem->topological[i];
        double longest = 0;

        for (int e = problem->first_child[task]; e < problem->first_child[task + 1]; e++) {
            double path = problem->children[e].cost + rank[problem->children[e].task];

            longest = SX_MAX(longest, path);
        }
        rank[task] = weight[task] + longest;
    }
}

double *sx_rank_optimistic(const struct sx_problem *problem)
{
    int types = problem->type_count;
    double *table = SX_NEW(table, (size_t)problem->task_count * types);

    for (int i = problem->task_count - 1; table && i >= 0; i--) {
        int child = problem->topological[i];
        const double *runtime = sx_problem_runtimes(problem, child);
        const double *longest = &table[(size_t)child * types];
        double anywhere = INFINITY;

        for (int type = 0; type < types; type++)
            anywhere = SX_MIN(anywhere, runtime[type] + longest[type]);
        for (int e = problem->first_parent[child]; e < problem->first_parent[child + 1]; e++) {
            double *row = &table[(size_t)problem->parents[e].task * types];
            double moved = anywhere + problem->parents[e].cost;

            for (int type = 0; type < types; type++)
                row[type] = fmax(row[type], fmin(moved, runtime[type] + longest[type]));
        }
    }
    return table;
}
