#include "plan/forecast.h"

#include <stdlib.h>

#include "common/array.h"
#include "common/random.h"
#include "common/stats.h"
#include "plan/list_sched.h"
#include "plan/noise.h"
#include "plan/schedule_eval.h"

/* A large pipeline's makespan varies little, and gets fewer draws. */
enum {
    MAX_DRAWS = 2048,
    MAX_TASK_DRAWS = 1000000,
    MAX_RUNS = 256,
    MAX_RUN_PAIRS = 2000000
};

/* Far from the streams that planners use. */
#define HELD_OUT 0x4000000000000000U

struct sx_forecast sx_forecast_of(double *values, int count)
{
    double sum = 0;

    for (int i = 0; i < count; i++)
        sum += values[i];
    return (struct sx_forecast){.mean = sum / count,
                                .p50 = sx_stats_quantile(values, count, 0.5),
                                .p90 = sx_stats_quantile(values, count, 0.9)};
}

int sx_forecast_fixed(const struct sx_problem *problem, const struct sx_timed_schedule *timed,
                      const struct sx_plan_options *options, struct sx_forecast *out)
{
    struct sx_noise *noise = sx_noise_create(problem, options->kernel);
    struct sx_schedule_eval *eval = sx_schedule_eval_create(problem, options->kernel);
    float *factor = SX_NEW(factor, (size_t)problem->task_count * SX_LANES);
    int wanted = SX_MIN(MAX_TASK_DRAWS / (problem->task_count + 1) + 128, MAX_DRAWS), draws = 0;
    double makespan[MAX_DRAWS];
    bool ok = noise && eval && factor;

    if (ok && sx_noise_is_zero(noise)) {
        *out = (struct sx_forecast){
            .mean = timed->makespan, .p50 = timed->makespan, .p90 = timed->makespan};
    } else if (ok) {
        sx_schedule_eval_load(eval, &timed->plan);
        while (draws + SX_LANES <= wanted) {
            struct sx_schedule_eval_result result;

            sx_noise_draw(noise, sx_random_stream(options->seed, HELD_OUT + draws), SX_LANES,
                          factor);
            sx_schedule_eval_block(eval, factor, SX_LANES, &result);
            for (int lane = 0; lane < SX_LANES; lane++)
                makespan[draws++] = result.makespan[lane];
        }
        *out = sx_forecast_of(makespan, draws);
    }
    sx_noise_destroy(noise);
    sx_schedule_eval_destroy(eval);
    free(factor);
    return ok ? 0 : -1;
}

/* Planning again at each end of each draw would take far too long. Two cheap ways to run a draw
 * stand in for it, and the one that is better on average is taken: keeping to the plan, and
 * keeping its order while choosing each node once the earlier tasks' run times are known. */
int sx_forecast_replanned(const struct sx_problem *problem, const struct sx_timed_schedule *timed,
                          const struct sx_plan_options *options, struct sx_forecast *out)
{
    int tasks = problem->task_count;
    double pairs = (double)(tasks + 1) * (problem->node_count + 8), makespan[2][MAX_RUNS];
    int runs = (int)fmax(fmin(MAX_RUN_PAIRS / pairs, MAX_RUNS), 16);
    struct sx_noise *noise = sx_noise_create(problem, options->kernel);
    struct sx_list_sched *list = sx_list_sched_create(problem);
    struct sx_schedule scratch;
    float *factor = SX_NEW(factor, tasks);
    bool ok = sx_schedule_init(&scratch, tasks) == 0 && noise && list && factor;

    for (int run = 0; ok && run < runs; run++) {
        uint64_t seed = sx_random_stream(options->seed, HELD_OUT + run);

        sx_noise_draw(noise, seed, 1, factor);
        sx_noise_add_stage_error(noise, seed, 1, factor);
        for (int keep_nodes = 0; keep_nodes < 2; keep_nodes++) {
            struct sx_list_sched_opts opts = {.node = keep_nodes ? timed->plan.node : NULL,
                                              .realised = factor};

            makespan[keep_nodes][run] = sx_list_sched_run(list, timed->plan.order, &opts, &scratch);
            ok = ok && makespan[keep_nodes][run] >= 0;
        }
    }
    if (ok) {
        struct sx_forecast free_nodes = sx_forecast_of(makespan[0], runs);
        struct sx_forecast keep_nodes = sx_forecast_of(makespan[1], runs);

        *out = free_nodes.mean < keep_nodes.mean ? free_nodes : keep_nodes;
    }
    sx_noise_destroy(noise);
    sx_list_sched_destroy(list);
    sx_schedule_clear(&scratch);
    free(factor);
    return ok ? 0 : -1;
}
