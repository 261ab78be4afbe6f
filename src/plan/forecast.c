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

static void note_spans(const struct sx_problem *problem, const struct sx_list_sched *list,
                       struct sx_stage_span *spans, int stage_count)
{
    for (int s = 0; s < stage_count; s++)
        spans[s] = (struct sx_stage_span){.start = INFINITY};
    for (int t = 0; t < problem->task_count; t++) {
        int s = problem->tasks[t].stage;

        if (s >= 0)
            spans[s] = (struct sx_stage_span){fmin(spans[s].start, sx_list_sched_start(list, t)),
                                              fmax(spans[s].end, sx_list_sched_end(list, t))};
    }
}

/* Planning again at each end of each draw would take far too long. Two cheap ways to run a draw
 * stand in for it, and the one that is better on average is taken: keeping to the plan, and
 * keeping its order while choosing each node once the earlier tasks' run times are known. */
int sx_forecast_replanned(const struct sx_problem *problem, const struct sx_timed_schedule *timed,
                          const struct sx_plan_options *options, int stage_count,
                          struct sx_replanned_draws *out)
{
    int tasks = problem->task_count;
    double pairs = (double)(tasks + 1) * (problem->node_count + 8), total[2] = {0};
    int runs = (int)fmax(fmin(MAX_RUN_PAIRS / pairs, SX_MAX_REPLANNED_DRAWS), 16);
    struct sx_noise *noise = sx_noise_create(problem, options->kernel);
    struct sx_list_sched *list = sx_list_sched_create(problem);
    struct sx_stage_span *spans[2] = {NULL};
    struct sx_schedule scratch;
    float *factor = SX_NEW(factor, tasks);
    bool ok = sx_schedule_init(&scratch, tasks) == 0 && noise && list && factor &&
              SX_NEW(spans[0], (size_t)runs * stage_count) &&
              SX_NEW(spans[1], (size_t)runs * stage_count);

    for (int run = 0; ok && run < runs; run++) {
        uint64_t seed = sx_random_stream(options->seed, HELD_OUT + run);

        sx_noise_draw(noise, seed, 1, factor);
        sx_noise_add_stage_error(noise, seed, 1, factor);
        for (int keep_nodes = 0; ok && keep_nodes < 2; keep_nodes++) {
            struct sx_list_sched_opts opts = {.node = keep_nodes ? timed->plan.node : NULL,
                                              .realised = factor};
            double makespan = sx_list_sched_run(list, timed->plan.order, &opts, &scratch);

            ok = makespan >= 0;
            total[keep_nodes] += makespan;
            note_spans(problem, list, &spans[keep_nodes][(size_t)run * stage_count], stage_count);
        }
    }

    bool keep_nodes = total[1] <= total[0];

    *out = (struct sx_replanned_draws){.spans = spans[keep_nodes], .count = runs};
    free(spans[!keep_nodes]);
    sx_noise_destroy(noise);
    sx_list_sched_destroy(list);
    sx_schedule_clear(&scratch);
    free(factor);
    return ok ? 0 : -1;
}
