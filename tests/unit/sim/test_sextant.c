#include "test.h"

#include "engine/engine.h"
#include "invariants.h"
#include "sim/comparison.h"

/* The cluster of `contrib/bench harm`: a task takes 8 s on the fast node, and 32 s on a slow one.
 */
static const struct sx_sim_node fast_and_slow[] = {
    {.name = "fast1", .type_id = "fast", .cpus = 2, .weight = 1},
    {.name = "slow1", .type_id = "slow", .cpus = 2, .weight = 2},
    {.name = "slow2", .type_id = "slow", .cpus = 2, .weight = 2}};

#define LEARNED .cpus = 1, .key = {.kind = 1, .exact_hash = 1}

static double by_node(void *context, const struct sx_sim_event *start)
{
    const struct sx_sim_job *job = (const struct sx_sim_job *)context + start->job;

    return job->key.kind != 1 ? job->limit_s : start->nodes[0] == 0 ? 8 : 32;
}

static struct sx_engine *taught_engine(void)
{
    struct sx_engine *engine = sx_engine_create(&(struct sx_engine_options){.budget_s = 0.0002});

    require(engine);
    for (int i = 0; i < 30; i++) {
        const struct sx_sim_node *node = &fast_and_slow[i % 3];
        struct sx_run run = {.id = 1000 + i,
                             .task = -1,
                             .name = "",
                             .node = node->name,
                             .type = node->type_id,
                             .nodes = 1,
                             .state = SX_STATE_COMPLETED,
                             .start = SX_SIM_EPOCH - 1000,
                             .end = SX_SIM_EPOCH - 100 + i,
                             .seconds = i % 3 == 0 ? 8 : 32,
                             LEARNED};

        require(sx_engine_observe(engine, &run, 1, run.end, NULL) == 1);
    }
    return engine;
}

/* The makespan of the last job. */
static double makespan_of(struct sx_sim_config config, struct sx_sim_job *jobs, int count,
                          bool with_sextant)
{
    struct sx_sim_input input = {.config = config,
                                 .nodes = fast_and_slow,
                                 .node_count = SX_COUNT(fast_and_slow),
                                 .jobs = jobs,
                                 .job_count = count,
                                 .user_count = 2,
                                 .engine = with_sextant ? taught_engine() : NULL,
                                 .runtime = by_node,
                                 .context = jobs};
    struct sx_sim *sim = run_checked(&input);
    double end = 0;

    for (int t = 0; t < jobs[count - 1].array_size; t++)
        end = fmax(end, sx_sim_result(sim, count - 1, t).end);
    sx_sim_destroy(sim);
    sx_engine_destroy(input.engine);
    return end - jobs[count - 1].submit;
}

/* A real cluster takes 32.8 s without Sextant, and 16.4 s with it. */
TEST(tasks_wait_for_the_fast_node_of_an_idle_cluster)
{
    struct sx_sim_job job = {.array_size = 4, .limit_s = 600, LEARNED};

    assert_near(makespan_of(sx_sim_config_tuned(), &job, 1, false), 32.8, 1);
    assert_near(makespan_of(sx_sim_config_tuned(), &job, 1, true), 16.4, 1);
}

TEST(the_plugin_starts_tasks_behind_a_blocked_job_without_backfill)
{
    static const bool last_node[] = {false, false, true};
    struct sx_sim_job jobs[] = {
        {.user = 1, .cpus = 2, .limit_s = 3600, .constraint = last_node},
        {.submit = 10, .user = 1, .nodes = 3, .cpus = 2, .limit_s = 60},
        {.submit = 20, .array_size = 3, .throttle = 1, .limit_s = 60, LEARNED}};

    assert_true(makespan_of(sx_sim_config_default(), jobs, 3, false) > 2 * 30 + 8);
    assert_near(makespan_of(sx_sim_config_default(), jobs, 3, true), 3 * 8 + 1.5, 1.5);
}

static struct sx_sim *run_arm(const struct sx_sim_input *input, enum sx_comparison_arm arm)
{
    (void)arm;
    return run_checked(input);
}

/* The next seed of a scenario that runs quickly under the sanitizers. */
static uint64_t next_small_scenario(uint64_t seed)
{
    for (;;) {
        struct sx_scenario *scenario = sx_scenario_create(++seed, (struct sx_scenario_variant){0});

        require(scenario);

        struct sx_scenario_traits traits = scenario->traits;

        sx_scenario_destroy(scenario);
        if (traits.nodes <= 12 && traits.tasks <= 24)
            return seed;
    }
}

TEST(a_comparison_repeats_exactly)
{
    struct sx_comparison_options options = {.draws = 1, .budget_s = 0.0002};
    struct sx_comparison_result first, second;

    require(sx_comparison_run(next_small_scenario(0), &options, &first) == 0);
    require(sx_comparison_run(next_small_scenario(0), &options, &second) == 0);
    assert_true(first.cycles > 0 && first.cycles == second.cycles);
    assert_memory_equal(first.makespan_s, second.makespan_s, sizeof(first.makespan_s));
}

/* With so few draws a single scenario is mostly luck, so the bounds are loose. The plans are
 * HEFT's, as the search is a hundred times slower under the sanitizers. */
TEST(random_scenarios_keep_slurms_rules_and_gain_on_average)
{
    struct sx_comparison_options options = {.draws = 3, .run = run_arm};
    double logs[2] = {0};
    int counts[2] = {0};
    uint64_t seed = 200000;

    for (int i = 0; i < 36; i++) {
        struct sx_comparison_result result;

        require(sx_comparison_run(seed = next_small_scenario(seed), &options, &result) == 0);

        double ratio = sx_comparison_ratio(&result, SX_ARM_SEXTANT);
        bool unlike = result.traits.speed_ratio > 1.5;

        if (!(ratio < 1.5))
            fail_msg("scenario %d takes %.2f times stock Slurm's time", (int)seed, ratio);
        logs[unlike] += log(ratio);
        counts[unlike]++;
    }
    assert_true(exp(logs[false] / counts[false]) < 1.02);
    assert_true(exp(logs[true] / counts[true]) < 0.98);
}
