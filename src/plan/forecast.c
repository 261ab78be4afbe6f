#include "plan/forecast.h"

#include <stdlib.h>

#include "common/array.h"
#include "common/random.h"
#include "plan/list_sched.h"
#include "plan/noise.h"
#include "plan/schedule_eval.h"

/* A large pipeline's makespan varies little, and gets fewer draws. */
enum {
    MOST_DRAWS = 2048,
    TASK_DRAWS = 1000000,
    MOST_RUNS = 256,
    RUN_PAIRS = 2000000
};

/* Far from the streams that planners use. */
#define HELD_OUT 0x4000000000000000U

struct sx_forecast sx_forecast_of(double *values, int count)
{
    double sum = 0;

    for (int i = 0; i < count; i++)
        sum += values[i];
    return (struct sx_forecast){sum / count, sx_array_quantile(values, count, 0.5),
                                sx_array_quantile(values, count, 0.9)};
}

int sx_forecast_fixed(const struct sx_problem *problem, const struct sx_timed_schedule *table,
                      const struct sx_plan_options *options, struct sx_forecast *out)
{
    struct sx_noise *noise = sx_noise_create(problem, options->kernel);
    struct sx_schedule_eval *replay = sx_schedule_eval_create(problem, options->kernel);
    float *factor = SX_NEW(factor, (size_t)problem->task_count * SX_LANES);
    int wanted = SX_MIN(TASK_DRAWS / (problem->task_count + 1) + 128, MOST_DRAWS), draws = 0;
    double makespan[MOST_DRAWS];
    bool ok = noise && replay && factor;

    if (ok && sx_noise_is_zero(noise)) {
        *out = (struct sx_forecast){table->makespan, table->makespan, table->makespan};
    } else if (ok) {
        sx_schedule_eval_load(replay, &table->plan);
        while (draws + SX_LANES <= wanted) {
            struct sx_schedule_eval_result outcome;

            sx_noise_draw(noise, sx_random_stream(options->seed, HELD_OUT + draws), SX_LANES,
                          factor);
            sx_schedule_eval_block(replay, factor, SX_LANES, &outcome);
            for (int lane = 0; lane < SX_LANES; lane++)
                makespan[draws++] = outcome.makespan[lane];
        }
        *out = sx_forecast_of(makespan, draws);
    }
    sx_noise_destroy(noise);
    sx_schedule_eval_destroy(replay);
    free(factor);
    return ok ? 0 : -1;
}

/* Planning again at each end of each draw would take far too long. Two cheap ways to run a draw
 * stand in for it, and the one that is better on average is believed: keeping to the plan, and
 * keeping its order while choosing each node once the earlier tasks' luck is known. */
int sx_forecast_replanned(const struct sx_problem *problem, const struct sx_timed_schedule *table,
                          const struct sx_plan_options *options, struct sx_forecast *out)
{
    int tasks = problem->task_count;
    double pairs = (double)(tasks + 1) * (problem->node_count + 8), makespan[2][MOST_RUNS];
    int runs = (int)fmax(fmin(RUN_PAIRS / pairs, MOST_RUNS), 16);
    struct sx_noise *noise = sx_noise_create(problem, options->kernel);
    struct sx_list_sched *list = sx_list_sched_create(problem);
    struct sx_schedule scratch;
    float *factor = SX_NEW(factor, tasks);
    bool ok = sx_schedule_init(&scratch, tasks) == 0 && noise && list && factor;

    for (int run = 0; ok && run < runs; run++) {
        uint64_t seed = sx_random_stream(options->seed, HELD_OUT + run);

        sx_noise_draw(noise, seed, 1, factor);
        sx_noise_add_stage_error(noise, seed, 1, factor);
        for (int loyal = 0; loyal < 2; loyal++) {
            struct sx_list_sched_opts rules = {.node = loyal ? table->plan.node : NULL,
                                               .realised = factor};

            makespan[loyal][run] = sx_list_sched_run(list, table->plan.order, &rules, &scratch);
            ok = ok && makespan[loyal][run] >= 0;
        }
    }
    if (ok) {
        struct sx_forecast roaming = sx_forecast_of(makespan[0], runs);
        struct sx_forecast loyal = sx_forecast_of(makespan[1], runs);

        *out = roaming.mean < loyal.mean ? roaming : loyal;
    }
    sx_noise_destroy(noise);
    sx_list_sched_destroy(list);
    sx_schedule_clear(&scratch);
    free(factor);
    return ok ? 0 : -1;
}
