#include "sim/workflow_sim.h"

#include <stdlib.h>

#include "common/array.h"
#include "common/error.h"
#include "common/random.h"
#include "engine/engine.h"
#include "plan/heft.h"
#include "plan/noise.h"
#include "plan/rank.h"
#include "plan/schedule_eval.h"
#include "sim/problem_sim.h"

enum {
    REPLANNED,
    FIXED_HEFT,
    GREEDY,
    CLAIRVOYANT,
    POLICIES
};

/* Far from the streams that planners use. */
#define TRUTH 0x2000000000000000U

/* What all runs share. */
struct workflow_runs {
    const struct sx_problem *problem;
    const struct sx_plan_options *options;
    struct sx_noise *noise;
    double *rank; /* by task */
    int *weight;  /* by node */
    size_t count;
    double *makespan; /* [policy][run] */
};

/* A node's weight is the number of types that are faster, over the tasks that both can run. */
static void weigh_nodes(const struct sx_problem *problem, int *weight, int *faster)
{
    for (int a = 0; a < problem->type_count; a++) {
        for (int b = 0; b < a; b++) {
            double longer_s = 0;

            for (int t = 0; t < problem->task_count; t++) {
                const double *runtime = sx_problem_runtimes(problem, t);

                longer_s += isfinite(runtime[a] + runtime[b]) ? runtime[a] - runtime[b] : 0;
            }
            faster[longer_s >= 0 ? a : b]++;
        }
    }
    for (int n = 0; n < problem->node_count; n++)
        weight[n] = faster[problem->nodes[n].type];
}

/* Returns false for ENOMEM. */
static bool run_heft(const struct sx_problem *problem, const float *factor, double *fixed,
                     double *clairvoyant)
{
    size_t tasks = problem->task_count, nodes = problem->node_count;
    struct sx_list_sched *list = sx_list_sched_create(problem);
    struct sx_schedule_eval *eval = sx_schedule_eval_create(problem, SX_KERNEL_AUTO);
    double *weight = sx_rank_means(problem, problem->runtime), *times = SX_NEW(times, 2 * tasks);
    float *known = SX_NEW(known, tasks * nodes);
    struct sx_schedule plan;
    bool ok = sx_schedule_init(&plan, (int)tasks) == 0 && list && eval && weight && times &&
              known && sx_heft(problem, list, &plan) == 0;

    if (ok) {
        sx_schedule_eval_load(eval, &plan);
        *fixed = sx_schedule_eval_exact(eval, factor, times, times + tasks);
        for (size_t t = 0; t < tasks; t++) {
            weight[t] *= factor[t];
            for (size_t n = 0; n < nodes; n++)
                known[t * nodes + n] = factor[t];
        }
        *clairvoyant = sx_list_sched_run_ranked(
            list, weight, &(struct sx_list_sched_opts){.factor = known}, &plan);
    }
    sx_list_sched_destroy(list);
    sx_schedule_eval_destroy(eval);
    sx_schedule_clear(&plan);
    free(weight);
    free(times);
    free(known);
    return ok && *clairvoyant >= 0;
}

static bool run_once(const struct workflow_runs *runs, size_t run)
{
    struct sx_engine_options options = {.algorithm = runs->options->algorithm,
                                        .budget_s = runs->options->budget,
                                        .seed = sx_random_stream(runs->options->seed, TRUTH + run)};
    struct sx_engine *engine = sx_engine_create(&options);
    float *factor = SX_NEW(factor, runs->problem->task_count);
    struct sx_problem_sim sim = {
        .problem = runs->problem, .factor = factor, .priority = runs->rank, .weight = runs->weight};
    double *makespan = &runs->makespan[run];
    bool ok = engine && factor;

    if (ok) {
        sx_noise_draw(runs->noise, options.seed, 1, factor);
        makespan[GREEDY * runs->count] = sx_problem_sim_run(&sim);
        sim.engine = engine;
        makespan[REPLANNED * runs->count] = sx_problem_sim_run(&sim);
        ok = !isnan(makespan[GREEDY * runs->count] + makespan[REPLANNED * runs->count]) &&
             run_heft(runs->problem, factor, &makespan[FIXED_HEFT * runs->count],
                      &makespan[CLAIRVOYANT * runs->count]);
    }
    sx_engine_destroy(engine);
    free(factor);
    return ok;
}

int sx_workflow_sim_run(const struct sx_problem *problem, const struct sx_plan_options *options,
                        int runs, struct sx_workflow_sim *out, struct sx_error *err)
{
    if (problem->task_count > SX_MAX_SIMULATED_TASKS)
        return sx_fail(err, E2BIG, "%d tasks are over the limit of %d for a simulation",
                       problem->task_count, SX_MAX_SIMULATED_TASKS);

    struct workflow_runs all = {.problem = problem,
                                .options = options,
                                .count = runs,
                                .noise = sx_noise_create(problem, options->kernel),
                                .rank = sx_rank_means(problem, problem->runtime)};
    bool ok = all.noise && all.rank && SX_NEW(all.makespan, POLICIES * all.count) &&
              SX_NEW(all.weight, problem->node_count + problem->type_count);
    struct sx_forecast *forecasts[POLICIES] = {&out->replanned, &out->fixed_heft, &out->greedy,
                                               &out->clairvoyant};
    int done = 0;

    if (ok) {
        sx_rank_upward(problem, all.rank, all.rank);
        weigh_nodes(problem, all.weight, all.weight + problem->node_count);
#pragma omp parallel for schedule(dynamic) num_threads(options->threads) reduction(&& : ok)
        for (int run = 0; run < runs; run++) {
            ok = run_once(&all, run) && ok;
#pragma omp critical(sx_workflow_sim_progress)
            if (options->progress)
                options->progress((double)++done / runs);
        }
    }
    for (size_t policy = 0; ok && policy < POLICIES; policy++)
        *forecasts[policy] = sx_forecast_of(&all.makespan[policy * runs], runs);
    sx_noise_destroy(all.noise);
    free(all.rank);
    free(all.weight);
    free(all.makespan);
    return ok ? 0 : sx_fail_memory(err);
}
