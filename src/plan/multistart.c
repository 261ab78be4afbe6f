#include "plan/multistart.h"

#include <stdlib.h>

#include "common/array.h"
#include "common/random.h"
#include "plan/lower_bound.h"
#include "plan/rank.h"

enum {
    PRICE_ROUNDS = 24
};

struct sx_multistart {
    const struct sx_problem *problem;
    double *mean;  /* by task */
    double *oct;   /* PEFT's optimistic cost table */
    double *price; /* by type, scaled so that an average slot costs 1 */
};

struct multistart_params {
    double cost_weight;  /* how many seconds later a task may end, to waste one second less */
    double price_jitter; /* how far the prices are perturbed */
    double oct_weight;   /* the weight of PEFT's table */
    double best_weight;  /* how far ranks use the run times of the best plan, and not the means */
    double rank_jitter;  /* how far ranks are perturbed */
    double keep_share;   /* the share of tasks that keep their node in the best plan */
    uint64_t price_seed;
};

struct multistart_scratch {
    double *weight, *penalty, *price;
    int *node;
};

struct sx_multistart *sx_multistart_create(const struct sx_problem *problem)
{
    struct sx_multistart *multistart = calloc(1, sizeof(*multistart));
    double slots = 0;

    if (!multistart || !(multistart->mean = sx_rank_means(problem, problem->runtime)) ||
        !(multistart->oct = sx_rank_optimistic(problem)) ||
        !SX_NEW(multistart->price, problem->type_count) ||
        sx_lower_bound_prices(problem, PRICE_ROUNDS, multistart->price) < 0) {
        sx_multistart_destroy(multistart);
        return NULL;
    }
    multistart->problem = problem;
    for (int n = 0; n < problem->node_count; n++)
        slots += problem->nodes[n].slots;
    for (int type = 0; type < problem->type_count; type++)
        multistart->price[type] *= slots;
    return multistart;
}

void sx_multistart_destroy(struct sx_multistart *multistart)
{
    if (!multistart)
        return;
    free(multistart->mean);
    free(multistart->oct);
    free(multistart->price);
    free(multistart);
}

static double log_uniform(uint64_t *random, double low, double high)
{
    return low * pow(high / low, sx_random_unit(random));
}

/* Redraws each parameter with the given chance. */
static struct multistart_params vary(struct multistart_params params, double chance,
                                     uint64_t *random)
{
    if (sx_random_unit(random) < chance)
        params.cost_weight = sx_random_below(random, 6) ? log_uniform(random, 0.1, 300) : 0;
    if (sx_random_unit(random) < chance) {
        params.price_jitter = sx_random_below(random, 4) ? log_uniform(random, 0.01, 0.6) : 0;
        params.price_seed = sx_random_next(random);
    }
    if (sx_random_unit(random) < chance)
        params.oct_weight = sx_random_below(random, 2) ? sx_random_unit(random) : 0;
    if (sx_random_unit(random) < chance)
        params.best_weight = sx_random_below(random, 3) / 2.0;
    if (sx_random_unit(random) < chance)
        params.rank_jitter = sx_random_below(random, 4) ? log_uniform(random, 0.01, 0.6) : 0;
    params.keep_share = sx_random_below(random, 3) ? 0 : 1 - log_uniform(random, 0.01, 0.5);
    return params;
}

static int build_schedule(const struct sx_multistart *multistart, struct multistart_params params,
                          struct multistart_scratch *scratch, struct sx_search_worker *worker)
{
    const struct sx_problem *problem = multistart->problem;
    const int *was = worker->best.plan.node;
    int types = problem->type_count;
    struct sx_list_sched_opts opts = {.penalty = scratch->penalty, .node = scratch->node};

    for (int type = 0; type < types; type++)
        scratch->price[type] = multistart->price[type] *
                               exp(params.price_jitter * sx_random_normal(&params.price_seed));
    for (int t = 0; t < problem->task_count; t++) {
        const double *runtime = sx_problem_runtimes(problem, t);
        double jitter = 1 + params.rank_jitter * (2 * sx_random_unit(&worker->random) - 1);
        size_t row = (size_t)t * types;

        scratch->weight[t] =
            jitter * (params.best_weight * sx_problem_duration(problem, t, was[t]) +
                      (1 - params.best_weight) * multistart->mean[t]);
        scratch->node[t] =
            sx_random_unit(&worker->random) < params.keep_share ? was[t] : SX_NOWHERE;
        for (int type = 0; type < types; type++)
            if (runtime[type] < INFINITY)
                scratch->penalty[row + type] =
                    params.cost_weight * scratch->price[type] * runtime[type] +
                    params.oct_weight * multistart->oct[row + type];
    }
    worker->work_s += worker->list_work_s;
    return sx_list_sched_run_ranked(worker->list, scratch->weight, &opts, &worker->trial.plan) < 0
               ? -1
               : 0;
}

int sx_multistart_run(const struct sx_multistart *multistart, struct sx_search_worker *worker,
                      double deadline)
{
    const struct sx_problem *problem = multistart->problem;
    int max_failures = SX_MIN(40 * problem->task_count, 3000), rc = -1;
    struct multistart_params best_params = {0};
    struct multistart_scratch scratch = {0};
    double last = sx_search_worker_now(worker), took = worker->list_work_s;

    if (!SX_NEW(scratch.weight, problem->task_count) ||
        !SX_NEW(scratch.node, problem->task_count) || !SX_NEW(scratch.price, problem->type_count) ||
        !SX_NEW(scratch.penalty, (size_t)problem->task_count * problem->type_count))
        goto done;
    for (int failures = 0; failures < max_failures && last + took < deadline; failures++) {
        struct multistart_params params =
            vary(best_params, sx_random_below(&worker->random, 3) ? 0.35 : 1, &worker->random);

        if (build_schedule(multistart, params, &scratch, worker) < 0)
            goto done;
        if (sx_search_worker_evaluate(worker)) {
            best_params = params.keep_share > 0 ? best_params : params;
            failures = 0;
        }
        took = sx_search_worker_now(worker) - last;
        last += took;
    }
    rc = 0;
done:
    free(scratch.weight);
    free(scratch.node);
    free(scratch.price);
    free(scratch.penalty);
    return rc;
}
