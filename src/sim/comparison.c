#include "sim/comparison.h"

#include <math.h>

#include "common/array.h"
#include "engine/engine.h"

#define FIRST_SPAN 16.0
#define SPAN_MARGIN 1.5 /* the other users go on submitting for so many times stock's makespan */
#define CYCLE_GAP_TASKS 0.04

struct comparison_trial {
    struct sx_scenario *scenario;
    struct sx_sim *sim;
    double end[SX_SCENARIO_MAX_PIPELINES], submit[SX_SCENARIO_MAX_PIPELINES], last_end;
    int64_t cycles;
};

static void clear_trial(struct comparison_trial *trial)
{
    sx_sim_destroy(trial->sim);
    sx_scenario_destroy(trial->scenario);
    *trial = (struct comparison_trial){0};
}

static void find_ends(struct comparison_trial *trial)
{
    const struct sx_sim_input *input = &trial->scenario->input;

    for (int j = 0; j < input->job_count; j++) {
        int pipeline = trial->scenario->pipeline[j];

        for (int t = 0; pipeline >= 0 && t < SX_MAX(input->jobs[j].array_size, 1); t++) {
            double end = sx_sim_result(trial->sim, j, t).end;

            trial->submit[pipeline] = input->jobs[j].submit;
            trial->end[pipeline] = fmax(trial->end[pipeline], isnan(end) ? INFINITY : end);
            trial->last_end = fmax(trial->last_end, trial->end[pipeline]);
        }
    }
}

static bool run_trial(struct comparison_trial *trial, uint64_t seed,
                      struct sx_scenario_variant variant, enum sx_comparison_arm arm,
                      const struct sx_comparison_options *options)
{
    clear_trial(trial);
    variant.shift_s = arm == SX_ARM_SHIFTED ? 1 : 0;
    variant.reversed = arm == SX_ARM_REVERSED;
    if (!(trial->scenario = sx_scenario_create(seed, variant)))
        return false;

    struct sx_sim_input input = trial->scenario->input;
    struct sx_engine_options engine = {.budget_s = options->budget_s, .seed = input.seed};

    input.cycle_gap_s = options->all_cycles ? 0 : CYCLE_GAP_TASKS * trial->scenario->traits.task_s;
    if (arm != SX_ARM_SEXTANT || ((input.engine = sx_engine_create(&engine)) &&
                                  sx_scenario_teach(trial->scenario, input.engine) == 0))
        trial->sim = options->run ? options->run(&input, arm) : sx_sim_play(&input, NULL);
    trial->cycles = input.engine ? sx_engine_stats(input.engine).cycles : 0;
    sx_engine_destroy(input.engine);
    if (trial->sim)
        find_ends(trial);
    return trial->sim;
}

/* The next job from *job on that is another user's. They come in the same order in every arm. */
static bool next_other_job(const struct sx_scenario *scenario, int *job)
{
    while (*job < scenario->input.job_count && scenario->pipeline[*job] >= 0)
        ++*job;
    return *job < scenario->input.job_count;
}

/* Adds the other users' waits to the sums by arm, and returns the number of their jobs. */
static int add_waits(const struct comparison_trial *trials, double *sums)
{
    const struct comparison_trial *stock = &trials[SX_ARM_STOCK];
    double until = fmax(stock->last_end, trials[SX_ARM_SEXTANT].last_end);
    int jobs[SX_ARM_COUNT] = {0}, count = 0;

    while (next_other_job(stock->scenario, &jobs[SX_ARM_STOCK])) {
        double submit = stock->scenario->input.jobs[jobs[SX_ARM_STOCK]].submit;
        bool counts = submit <= until && sx_sim_result(stock->sim, jobs[SX_ARM_STOCK], 0).start >=
                                             stock->scenario->first_submit;

        count += counts;
        for (int arm = 0; arm < SX_ARM_COUNT; arm++) {
            next_other_job(trials[arm].scenario, &jobs[arm]);
            sums[arm] += counts ? sx_sim_result(trials[arm].sim, jobs[arm], 0).start - submit : 0;
            jobs[arm]++;
        }
    }
    return count;
}

/* A pipeline that outlasted the other users' jobs would have the cluster to itself. */
static bool run_draw(struct comparison_trial *trials, uint64_t seed, int draw,
                     const struct sx_comparison_options *options)
{
    struct sx_scenario_variant variant = {
        .draw = draw, .span = FIRST_SPAN, .loops = options->loops};
    const struct comparison_trial *stock = &trials[SX_ARM_STOCK];

    while (run_trial(&trials[SX_ARM_STOCK], seed, variant, SX_ARM_STOCK,
                     &(struct sx_comparison_options){0})) {
        const struct sx_scenario *scenario = stock->scenario;
        double needed =
            SPAN_MARGIN * (stock->last_end - scenario->first_submit) / scenario->traits.task_s;

        if (needed <= variant.span || scenario->truncated || scenario->traits.load == 0)
            break;
        variant.span = fmax(needed, SPAN_MARGIN * variant.span);
    }
    for (int arm = options->run ? SX_ARM_STOCK : SX_ARM_STOCK + 1; stock->sim && arm < SX_ARM_COUNT;
         arm++)
        if (!run_trial(&trials[arm], seed, variant, arm, options))
            return false;
    return stock->sim;
}

int sx_comparison_run(uint64_t seed, const struct sx_comparison_options *options,
                      struct sx_comparison_result *result)
{
    struct comparison_trial trials[SX_ARM_COUNT] = {0};
    int draw = 0, other_jobs = 0;

    *result = (struct sx_comparison_result){0};
    for (; draw < options->draws && run_draw(trials, seed, options->first_draw + draw, options);
         draw++) {
        result->traits = trials[SX_ARM_STOCK].scenario->traits;
        result->cycles += trials[SX_ARM_SEXTANT].cycles;
        other_jobs += add_waits(trials, result->wait_s);
        for (int arm = 0; arm < SX_ARM_COUNT; arm++)
            for (int p = 0; p < result->traits.pipelines; p++)
                result->makespan_s[arm][p] +=
                    (trials[arm].end[p] - trials[arm].submit[p]) / options->draws;
    }
    for (int arm = 0; arm < SX_ARM_COUNT; arm++) {
        result->wait_s[arm] = other_jobs > 0 ? result->wait_s[arm] / other_jobs : NAN;
        clear_trial(&trials[arm]);
    }
    return draw == options->draws ? 0 : -1;
}

double sx_comparison_ratio(const struct sx_comparison_result *result, enum sx_comparison_arm arm)
{
    double sum = 0, stock = 0;

    for (int p = 0; p < result->traits.pipelines; p++) {
        sum += result->makespan_s[arm][p];
        stock += result->makespan_s[SX_ARM_STOCK][p];
    }
    return sum / stock;
}
