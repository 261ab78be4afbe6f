#include "bayesopt/bayesopt.h"
#include "test.h"

enum {
    TYPES = 3,
    COUNTS = 8,
    CONFIGS = TYPES * COUNTS,
    SOURCES = 4,
    SEEDS = 8
};

#define SPEC(gib, price)                                                                           \
    {                                                                                              \
        .cpus = 4, .mem_gib = (gib), .cpu_ghz = 3, .disk_mbps = NAN, .net_mbps = NAN,              \
        .disk_gib = NAN, .price_per_hour = (price)                                                 \
    }
static const struct sx_bo_node_spec specs[TYPES] = {SPEC(8, 0.17), SPEC(16, 0.2), SPEC(32, 0.26)};

/* Follows Amdahl's law. With less memory than it needs it takes four times as long, or fails. */
struct synthetic_workload {
    double serial, needs_gib, fails_gib;
};

struct search_case {
    enum sx_bo_method method;
    struct synthetic_workload workload;
    double deadline_s;
    int runs;
    uint64_t seed;
    struct sx_bo_config tried[CONFIGS]; /* filled in, in order */
};

static double memory_gib(struct sx_bo_config config)
{
    return specs[config.type].mem_gib * config.nodes;
}

static struct sx_bo_observation run_of(int number, struct synthetic_workload workload,
                                       struct sx_bo_config config)
{
    double seconds = 1000 * (workload.serial + (1 - workload.serial) / config.nodes);
    bool fails = memory_gib(config) < workload.fails_gib;

    if (memory_gib(config) < workload.needs_gib)
        seconds *= 4;
    return (struct sx_bo_observation){.workload = number,
                                      .config = config,
                                      .input_gib = NAN,
                                      .runtime_s = fails ? 5 : seconds,
                                      .completed = !fails};
}

/* Runs what is suggested. Returns the best cost over the optimum; infinity if none met the
 * deadline. */
static double search(struct search_case *test)
{
    struct sx_bo_config configs[CONFIGS];
    struct sx_bo_observation runs[(SOURCES + 1) * CONFIGS];
    struct sx_bo_posterior posteriors[CONFIGS];
    struct sx_bo_problem problem = {.specs = specs,
                                    .candidates = configs,
                                    .observations = runs,
                                    .spec_count = TYPES,
                                    .candidate_count = CONFIGS,
                                    .input_gib = NAN,
                                    .deadline_s = test->deadline_s,
                                    .class = SX_JOB_CLASS_CPU,
                                    .method = test->method,
                                    .seed = test->seed};
    struct sx_bo_suggestion suggestion;
    bool tried[CONFIGS] = {0};
    double optimum = INFINITY;

    for (int c = 0; c < CONFIGS; c++) {
        configs[c] = (struct sx_bo_config){c % TYPES, 2 + 2 * (c / TYPES)};
        for (int s = 1; s <= SOURCES; s++)
            runs[problem.observation_count++] =
                run_of(s, (struct synthetic_workload){.serial = 0.02 * s}, configs[c]);

        struct sx_bo_observation own = run_of(0, test->workload, configs[c]);

        if (own.completed && !(own.runtime_s > test->deadline_s))
            optimum = fmin(optimum, sx_bo_cost(&problem, configs[c], own.runtime_s));
    }
    for (int run = 0; run <= test->runs; run++) {
        require(sx_bo_suggest(&problem, &suggestion, posteriors, NULL) == 0);
        if (run == test->runs)
            break;
        require(suggestion.next >= 0 && !tried[suggestion.next]);
        tried[suggestion.next] = true;
        test->tried[run] = configs[suggestion.next];
        runs[problem.observation_count++] = run_of(0, test->workload, test->tried[run]);
    }
    assert_int_equal(suggestion.next < 0, test->runs == CONFIGS);
    if (suggestion.best < 0)
        return INFINITY;
    return sx_bo_cost(&problem, runs[suggestion.best].config, runs[suggestion.best].runtime_s) /
           optimum;
}

/* The worst result over the seeds, so that luck does not pass. */
static double worst_search(enum sx_bo_method method, struct synthetic_workload workload,
                           double deadline_s, int runs)
{
    struct search_case test = {
        .method = method, .workload = workload, .deadline_s = deadline_s, .runs = runs};
    double worst = 0;

    for (test.seed = 1; test.seed <= SEEDS; test.seed++)
        worst = fmax(worst, search(&test));
    return worst;
}

TEST(every_method_tries_each_candidate_once)
{
    struct search_case test = {.workload = {.serial = 0.1, .needs_gib = 60, .fails_gib = 30},
                               .deadline_s = 300,
                               .runs = CONFIGS};

    for (; sx_bo_method_names[test.method]; test.method++)
        assert_near(search(&test), 1, 1e-9);
}

TEST(cherrypick_starts_at_the_least_median_and_greatest_memory)
{
    struct search_case test = {.method = SX_BO_CHERRYPICK, .deadline_s = NAN, .runs = 3};

    for (test.seed = 1; test.seed <= SEEDS; test.seed++) {
        search(&test);
        assert_near(memory_gib(test.tried[0]), 16, 0);
        assert_near(memory_gib(test.tried[1]), 128, 0);
        assert_near(memory_gib(test.tried[2]), 512, 0);
    }
}

TEST(rp_ch_starts_a_cpu_bound_job_on_the_most_cpus_for_the_memory)
{
    struct search_case test = {.method = SX_BO_RP_CH, .deadline_s = NAN, .runs = 3};

    for (test.seed = 1; test.seed <= SEEDS; test.seed++) {
        search(&test);
        for (int run = 0; run < test.runs; run++)
            assert_int_equal(test.tried[run].type, 0);
    }
}

/* With the initial design alone, or random choices after it, both end 20% or more above it. */
TEST(the_published_methods_reach_the_optimum_in_seven_runs)
{
    const struct synthetic_workload scalable = {.serial = 0.05}, serial = {.serial = 0.3};

    for (int method = SX_BO_RP_CH; method <= SX_BO_CHERRYPICK; method++) {
        assert_near(worst_search(method, scalable, 200, 7), 1, 1e-9);
        assert_near(worst_search(method, serial, 450, 7), 1, 1e-9);
    }
    assert_true(worst_search(SX_BO_RANDOM, serial, 450, 7) > 1.2);
}

TEST(auto_needs_few_runs_for_a_workload_like_its_sources)
{
    assert_true(worst_search(SX_BO_AUTO, (struct synthetic_workload){.serial = 0.05}, 200, 4) <
                1.05);
}

TEST(auto_finds_what_no_source_has_shown)
{
    static const struct {
        struct synthetic_workload workload;
        double deadline_s;
    } cases[] = {
        {{.serial = 0.05, .needs_gib = 200}, 700},
        {{.serial = 0.95}, 1000},
        {{.serial = 0.05, .fails_gib = 150}, 300},
    };

    for (int i = 0; i < SX_COUNT(cases); i++)
        assert_true(worst_search(SX_BO_AUTO, cases[i].workload, cases[i].deadline_s, 6) < 1.15);
}
