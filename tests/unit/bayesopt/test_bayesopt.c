#include "bayesopt/bayesopt.h"
#include "bayesopt/rpch_rule.h"
#include "classify/curves.h"
#include "test.h"

enum {
    TYPES = 3,
    COUNTS = 8,
    SETUPS = TYPES * COUNTS,
    PEERS = 4
};

static const struct sx_bo_node_spec offers[TYPES] = {{4, 8, 3, NAN, NAN, NAN, 0.17},
                                                     {4, 16, 3, NAN, NAN, NAN, 0.2},
                                                     {4, 32, 3, NAN, NAN, NAN, 0.26}};

/* A made-up workload: Amdahl's law, and four times as long with too little memory. */
struct law {
    double serial, needs_gib, fails_gib;
};

static struct sx_bo_observation run_of(int workload, struct law law, struct sx_bo_config config)
{
    double memory = offers[config.type].mem_gib * config.nodes;
    double time = 1000 * (law.serial + (1 - law.serial) / config.nodes);

    if (memory < law.fails_gib)
        return (struct sx_bo_observation){workload, config, NAN, 5, false};
    return (struct sx_bo_observation){workload, config, NAN,
                                      memory < law.needs_gib ? 4 * time : time, true};
}

/* Follows the advice. Returns the best cost over the least; infinity if none met the deadline. */
static double replay(enum sx_bo_method method, struct law law, double deadline, int runs)
{
    struct sx_bo_config setups[SETUPS];
    struct sx_bo_observation trials[(PEERS + 1) * SETUPS];
    struct sx_bo_posterior prospects[SETUPS];
    struct sx_bo_problem quest = {offers, setups,   trials,           TYPES,  SETUPS, 0, 0,
                                  NAN,    deadline, SX_JOB_CLASS_CPU, method, 1};
    struct sx_bo_suggestion choice;
    bool tried[SETUPS] = {0};
    double least = INFINITY;

    for (int c = 0; c < SETUPS; c++) {
        setups[c] = (struct sx_bo_config){c % TYPES, 2 + 2 * (c / TYPES)};
        for (int p = 1; p <= PEERS; p++)
            trials[quest.observation_count++] = run_of(p, (struct law){0.02 * p}, setups[c]);

        struct sx_bo_observation own = run_of(0, law, setups[c]);

        if (own.completed && own.runtime_s <= deadline)
            least = fmin(least, sx_bo_cost(&quest, setups[c], own.runtime_s));
    }
    for (int run = 0; run <= runs; run++) {
        require(sx_bo_suggest(&quest, &choice, prospects, NULL) == 0);
        if (run == runs)
            break;
        require(choice.next >= 0 && !tried[choice.next]);
        tried[choice.next] = true;
        trials[quest.observation_count++] = run_of(0, law, setups[choice.next]);
    }
    assert_int_equal(choice.next < 0, runs == SETUPS);
    return choice.best < 0
               ? INFINITY
               : sx_bo_cost(&quest, trials[choice.best].config, trials[choice.best].runtime_s) /
                     least;
}

TEST(the_rule_gives_the_papers_example)
{
    const enum sx_level levels[] = {SX_LEVEL_HIGH, SX_LEVEL_LOW, SX_LEVEL_LOW, SX_LEVEL_HIGH};

    assert_near(sx_rpch_rule_match(SX_JOB_CLASS_CPU, levels), 0.25, 1e-12);
    assert_near(sx_rpch_rule_memory_fit(5000, 10), sx_rpch_rule_memory_fit(500, 10), 0);
}

TEST(every_method_tries_each_candidate_once_and_ends_at_the_best)
{
    for (int method = 0; sx_bo_method_names[method]; method++)
        assert_near(replay(method, (struct law){0.1, 60, 30}, 300, SETUPS), 1, 1e-9);
}

TEST(auto_needs_few_runs_for_a_workload_like_its_peers)
{
    assert_true(replay(SX_BO_AUTO, (struct law){0.05}, 200, 4) < 1.05);
}

TEST(auto_finds_what_no_peer_has_shown)
{
    assert_true(replay(SX_BO_AUTO, (struct law){0.05, 200}, 700, 6) < 1.15);
    assert_true(replay(SX_BO_AUTO, (struct law){0.95}, 1000, 6) < 1.15);
    assert_true(replay(SX_BO_AUTO, (struct law){0.05, 0, 150}, 300, 6) < 1.15);
}

static struct sx_curves two_phases(struct sx_usage_point points[20], int waiting, bool first)
{
    for (int i = 0; i < 20; i++) {
        bool waits = (first ? i : 19 - i) < waiting;

        points[i] =
            (struct sx_usage_point){i, {waits ? 0.02 : 0.95, waits ? 0.9 : 0, NAN, NAN, NAN, NAN}};
    }
    return (struct sx_curves){.points = points, .count = 20};
}

TEST(a_class_follows_the_share_of_waiting_and_not_its_order)
{
    static const struct {
        int waiting;
        const char *class;
    } cases[] = {{0, "cpu"}, {2, "cpu"}, {8, "mixed"}, {16, "io"}, {20, "io"}};
    struct sx_usage_point points[20];

    for (int metric = 0; sx_metric_names[metric]; metric++) {
        for (int i = 0; i < 2 * SX_COUNT(cases); i++) {
            struct sx_curves curves = two_phases(points, cases[i / 2].waiting, i % 2);

            assert_string_equal(sx_curves_class(&curves, metric), cases[i / 2].class);
        }
    }
}

TEST(distances_are_symmetric_and_a_limit_never_changes_a_near_one)
{
    uint64_t random = 5;
    float a[SX_CURVE_POINTS], b[SX_CURVE_POINTS];

    for (int round = 0; round < 200; round++) {
        struct sx_metric_opts ruler = {round % 4, 1, &(float){1}, 0.1F};

        for (int s = 0; s < SX_CURVE_POINTS; s++) {
            a[s] = (float)sx_random_unit(&random);
            b[s] = (float)sx_random_unit(&random);
        }

        float distance = sx_distance(&ruler, a, b, INFINITY);

        assert_true(distance > 0);
        assert_near(sx_distance(&ruler, a, a, INFINITY), 0, 0);
        assert_near(sx_distance(&ruler, b, a, distance * 1.001F), distance, 1e-5);
    }
}
