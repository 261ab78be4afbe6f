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
    double *ahead; /* PEFT's table */
    double *price; /* by type, scaled so that an average slot costs 1 */
};

struct recipe {
    double thrift;    /* how many seconds later a task may end, to waste one second less */
    double tilt;      /* how far the prices are shaken */
    double foresight; /* the weight of PEFT's table */
    double memory;    /* how far ranks use the run times of the best plan, and not the means */
    double jitter;    /* how far ranks are shaken */
    double loyalty;   /* the share of tasks that keep their node in the best plan */
    uint64_t tilt_seed;
};

struct kitchen {
    double *weight, *penalty, *price;
    int *node;
};

struct sx_multistart *sx_multistart_create(const struct sx_problem *problem)
{
    struct sx_multistart *variety = calloc(1, sizeof(*variety));
    double slots = 0;

    if (!variety || !(variety->mean = sx_rank_means(problem, problem->runtime)) ||
        !(variety->ahead = sx_rank_optimistic(problem)) ||
        !SX_NEW(variety->price, problem->type_count) ||
        sx_lower_bound_prices(problem, PRICE_ROUNDS, variety->price) < 0) {
        sx_multistart_destroy(variety);
        return NULL;
    }
    variety->problem = problem;
    for (int n = 0; n < problem->node_count; n++)
        slots += problem->nodes[n].slots;
    for (int type = 0; type < problem->type_count; type++)
        variety->price[type] *= slots;
    return variety;
}

void sx_multistart_destroy(struct sx_multistart *variety)
{
    if (!variety)
        return;
    free(variety->mean);
    free(variety->ahead);
    free(variety->price);
    free(variety);
}

static double log_uniform(uint64_t *random, double low, double high)
{
    return low * pow(high / low, sx_random_unit(random));
}

/* Redraws each ingredient with the given chance. */
static struct recipe vary(struct recipe recipe, double chance, uint64_t *random)
{
    if (sx_random_unit(random) < chance)
        recipe.thrift = sx_random_below(random, 6) ? log_uniform(random, 0.1, 300) : 0;
    if (sx_random_unit(random) < chance) {
        recipe.tilt = sx_random_below(random, 4) ? log_uniform(random, 0.01, 0.6) : 0;
        recipe.tilt_seed = sx_random_next(random);
    }
    if (sx_random_unit(random) < chance)
        recipe.foresight = sx_random_below(random, 2) ? sx_random_unit(random) : 0;
    if (sx_random_unit(random) < chance)
        recipe.memory = sx_random_below(random, 3) / 2.0;
    if (sx_random_unit(random) < chance)
        recipe.jitter = sx_random_below(random, 4) ? log_uniform(random, 0.01, 0.6) : 0;
    recipe.loyalty = sx_random_below(random, 3) ? 0 : 1 - log_uniform(random, 0.01, 0.5);
    return recipe;
}

static int cook(const struct sx_multistart *variety, struct recipe recipe, struct kitchen *kitchen,
                struct sx_search_worker *runner)
{
    const struct sx_problem *problem = variety->problem;
    const int *was = runner->best.plan.node;
    int types = problem->type_count;
    struct sx_list_sched_opts rules = {.penalty = kitchen->penalty, .node = kitchen->node};

    for (int type = 0; type < types; type++)
        kitchen->price[type] =
            variety->price[type] * exp(recipe.tilt * sx_random_normal(&recipe.tilt_seed));
    for (int t = 0; t < problem->task_count; t++) {
        const double *runtime = sx_problem_runtimes(problem, t);
        double shake = 1 + recipe.jitter * (2 * sx_random_unit(&runner->random) - 1);
        size_t row = (size_t)t * types;

        kitchen->weight[t] = shake * (recipe.memory * sx_problem_duration(problem, t, was[t]) +
                                      (1 - recipe.memory) * variety->mean[t]);
        kitchen->node[t] = sx_random_unit(&runner->random) < recipe.loyalty ? was[t] : SX_NOWHERE;
        for (int type = 0; type < types; type++)
            if (runtime[type] < INFINITY)
                kitchen->penalty[row + type] =
                    recipe.thrift * kitchen->price[type] * runtime[type] +
                    recipe.foresight * variety->ahead[row + type];
    }
    runner->work += runner->list_work;
    return sx_list_sched_run_ranked(runner->list, kitchen->weight, &rules, &runner->trial.plan) < 0
               ? -1
               : 0;
}

int sx_multistart_run(const struct sx_multistart *variety, struct sx_search_worker *runner,
                      double deadline)
{
    const struct sx_problem *problem = variety->problem;
    int patience = SX_MIN(40 * problem->task_count, 3000), rc = -1;
    struct recipe winner = {0};
    struct kitchen kitchen = {0};
    double last = sx_search_worker_now(runner), took = runner->list_work;

    if (!SX_NEW(kitchen.weight, problem->task_count) ||
        !SX_NEW(kitchen.node, problem->task_count) || !SX_NEW(kitchen.price, problem->type_count) ||
        !SX_NEW(kitchen.penalty, (size_t)problem->task_count * problem->type_count))
        goto done;
    for (int losses = 0; losses < patience && last + took < deadline; losses++) {
        struct recipe recipe =
            vary(winner, sx_random_below(&runner->random, 3) ? 0.35 : 1, &runner->random);

        if (cook(variety, recipe, &kitchen, runner) < 0)
            goto done;
        if (sx_search_worker_evaluate(runner)) {
            winner = recipe.loyalty > 0 ? winner : recipe;
            losses = 0;
        }
        took = sx_search_worker_now(runner) - last;
        last += took;
    }
    rc = 0;
done:
    free(kitchen.weight);
    free(kitchen.node);
    free(kitchen.price);
    free(kitchen.penalty);
    return rc;
}
