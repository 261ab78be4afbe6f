#include "sim/workflow_sim.h"

#include <stdlib.h>

#include "common/array.h"
#include "common/error.h"
#include "common/random.h"
#include "plan/heft.h"
#include "plan/noise.h"
#include "plan/rank.h"
#include "plan/schedule_eval.h"
#include "sim/world.h"

enum {
    REPLANNED,
    FIXED_HEFT,
    GREEDY,
    CLAIRVOYANT,
    WAYS
};

/* Far from the streams that planners use. */
#define TRUTH 0x2000000000000000U

static int run_heft(const struct sx_problem *problem, const float *factor, double *fixed,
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
    return ok && *clairvoyant >= 0 ? 0 : -1;
}

/* makespan is [way][runs]. */
static bool run_once(const struct sx_problem *problem, const struct sx_noise *noise,
                     struct sx_plan_options options, size_t run, size_t runs, double *makespan)
{
    float *factor = SX_NEW(factor, problem->task_count);
    double *replanned = &makespan[REPLANNED * runs + run], *greedy = &makespan[GREEDY * runs + run];

    if (!factor)
        return false;
    options.seed = sx_random_stream(options.seed, TRUTH + run);
    options.threads = 1;
    options.clock = NULL;
    options.progress = NULL;
    sx_noise_draw(noise, options.seed, 1, factor);
    *replanned = sx_world_run(problem, factor, SX_WORLD_REPLAN, &options);
    *greedy = sx_world_run(problem, factor, SX_WORLD_GREEDY, &options);

    int rc = run_heft(problem, factor, &makespan[FIXED_HEFT * runs + run],
                      &makespan[CLAIRVOYANT * runs + run]);

    free(factor);
    return rc == 0 && *replanned >= 0 && *greedy >= 0;
}

int sx_workflow_sim_run(const struct sx_problem *problem, const struct sx_plan_options *options,
                        int runs, struct sx_workflow_sim *out, struct sx_error *err)
{
    if (problem->task_count > SX_MAX_SIMULATED_TASKS)
        return sx_fail(err, E2BIG, "%d tasks are over the limit of %d for a simulation",
                       problem->task_count, SX_MAX_SIMULATED_TASKS);

    struct sx_noise *noise = sx_noise_create(problem, options->kernel);
    double *makespan = SX_NEW(makespan, (size_t)WAYS * runs);
    bool ok = noise && makespan;
    int done = 0;

    if (ok) {
#pragma omp parallel for schedule(dynamic) num_threads(options->threads) reduction(&& : ok)
        for (int run = 0; run < runs; run++) {
            ok = run_once(problem, noise, *options, run, runs, makespan) && ok;
#pragma omp critical(sx_simulate_progress)
            if (options->progress)
                options->progress((double)++done / runs);
        }
        struct sx_forecast *ways[WAYS] = {&out->replanned, &out->fixed_heft, &out->greedy,
                                          &out->clairvoyant};

        for (size_t way = 0; way < WAYS; way++)
            *ways[way] = sx_forecast_of(&makespan[way * runs], runs);
    }
    sx_noise_destroy(noise);
    free(makespan);
    return ok ? 0 : sx_fail_memory(err);
}
