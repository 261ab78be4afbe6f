#include "test.h"

#include "predict/model.h"

enum {
    FAST,
    SLOW,
    TASKS = 24
};
static const struct sx_fallback fallback = {100, 1, NAN};

static struct sx_model *model;
static uint64_t random_state;

static int set_up(void **state)
{
    (void)state;
    random_state = 1;
    model = sx_model_create();
    return model && sx_model_type(model, "fast") == FAST && sx_model_type(model, "slow") == SLOW
               ? 0
               : -1;
}

static int tear_down(void **state)
{
    (void)state;
    sx_model_destroy(model);
    return 0;
}

static struct sx_features task_of(int kind, int run, int index, double size)
{
    return (struct sx_features){1, kind, 0, kind, run, index, size};
}

/* Slow nodes take three times as long. */
static void learn(struct sx_features subject, int type, double seconds, double noise,
                  const char *node)
{
    struct sx_observation lesson = {subject, type, node,
                                    seconds * (type == SLOW ? 3 : 1) *
                                        exp(noise * sx_random_normal(&random_state)),
                                    .node_effect = NAN};

    require(sx_model_observe(model, &lesson) == 0);
}

static double median(struct sx_features subject, int type)
{
    return exp(sx_model_estimate(model, &subject, type, &fallback).log.mean);
}

TEST_WITH(one_run_with_sizes_teaches_slope_and_speed, set_up, tear_down)
{
    for (int i = 0; i < TASKS; i++)
        learn(task_of(1, 10, i, 1e6 * (i + 1)), i % 2, 2.0 * (i + 1), 0.05, NULL);
    assert_near(median(task_of(1, 11, 0, 15e6), FAST), 30, 3);
    assert_near(median(task_of(1, 11, 1, 40e6), SLOW), 240, 30);
}

TEST_WITH(one_kind_teaches_others_the_speed_of_a_type, set_up, tear_down)
{
    assert_true(isnan(sx_model_type_slowdown(model, SLOW)));
    for (int i = 0; i < TASKS; i++) {
        learn(task_of(1, 10, i, NAN), i % 2, 10, 0.05, NULL);
        learn(task_of(2, 11, i, NAN), FAST, 50, 0.05, NULL);
    }
    assert_near(median(task_of(2, 12, 0, NAN), SLOW), 150, 25);
    assert_near(median(task_of(3, 13, 0, NAN), SLOW) / median(task_of(3, 13, 0, NAN), FAST), 3,
                0.5);
}

TEST_WITH(an_index_counts_as_far_as_it_repeats, set_up, tear_down)
{
    for (int run = 1; run <= 4; run++) {
        for (int i = 0; i < TASKS; i++) {
            learn(task_of(1, run, i, NAN), FAST, i == 5 ? 80 : 10, 0.05, NULL);
            learn(task_of(2, 10 + run, i, NAN), FAST, i == run ? 80 : 10, 0.05, NULL);
        }
    }
    assert_near(median(task_of(1, 9, 5, NAN), FAST), 80, 10);
    assert_near(median(task_of(2, 19, 4, NAN), FAST), 11, 2);
}

TEST_WITH(the_p90_covers_nine_runs_in_ten, set_up, tear_down)
{
    int covered = 0, kinds = 400;

    for (int kind = 1; kind <= kinds; kind++) {
        double noise = 0.1 + 0.4 * sx_random_unit(&random_state);
        struct sx_features job = task_of(kind, 0, -1, NAN);

        for (int i = 0; i < 8; i++)
            learn(job, FAST, 60, noise, NULL);

        struct sx_predictive guess = sx_model_estimate(model, &job, FAST, &fallback).log;

        covered += log(60) + noise * sx_random_normal(&random_state) <=
                   guess.mean + 1.2816 * hypot(guess.residual_sd, guess.mean_se);
    }
    assert_near((double)covered / kinds, 0.9, 0.05);
}

TEST_WITH(a_node_that_turns_slow_is_noticed_and_forgiven, set_up, tear_down)
{
    for (int i = 0; i < 3 * TASKS; i++)
        learn(task_of(1, 0, -1, NAN), FAST, i % 3 == 0 && i > 2 * TASKS ? 20 : 10, 0.05,
              i % 3 ? "good" : "bad");
    assert_near(sx_model_node_slowdown(model, "bad", 0), 2, 0.3);
    assert_near(sx_model_node_slowdown(model, "good", 0), 1, 0.1);
    assert_near(sx_model_node_slowdown(model, "bad", 7 * 86400), 1, 0.01);
}

TEST_WITH(users_and_variants_are_kept_apart, set_up, tear_down)
{
    struct sx_features quick = task_of(1, 0, -1, NAN), lengthy = quick, stranger = quick;

    lengthy.exact_hash = 2;
    stranger.uid = 2;
    for (int i = 0; i < 3; i++) {
        learn(quick, FAST, 5, 0, NULL);
        learn(lengthy, FAST, 500, 0, NULL);
    }
    assert_near(median(quick, FAST), 5, 0.1);
    assert_near(median(lengthy, FAST), 500, 10);
    assert_int_equal(sx_model_estimate(model, &stranger, FAST, &fallback).samples, 0);
}

TEST_WITH(a_timeout_is_a_lower_bound, set_up, tear_down)
{
    struct sx_observation lesson = {task_of(1, 0, -1, NAN), FAST, NULL, 60, true,
                                    .node_effect = NAN};

    require(sx_model_observe(model, &lesson) == 0);
    assert_true(median(lesson.features, FAST) > 70);
}

TEST_WITH(memory_that_ran_out_is_a_lower_bound, set_up, tear_down)
{
    struct sx_model *memory = sx_model_create_for_memory();
    struct sx_features job = task_of(1, 0, -1, NAN);

    require(memory && sx_model_type(memory, "fast") == FAST);
    for (int i = 0; i < 12; i++)
        require(
            sx_model_observe(memory, &(struct sx_observation){job, FAST, NULL, i < 10 ? 1e9 : 4e9,
                                                              i >= 10, .node_effect = NAN}) == 0);

    struct sx_estimate estimate = sx_model_estimate(memory, &job, FAST, NULL);

    assert_true(sx_estimate_quantile(&estimate, 0.5) > 4e9);
    sx_model_destroy(memory);
}

TEST_WITH(quantiles_are_the_lognormals, set_up, tear_down)
{
    struct sx_estimate estimate = {{log(10), 0.3, 0.4}};

    assert_near(sx_estimate_quantile(&estimate, 0.5), 10, 1e-9);
    assert_near(sx_estimate_quantile(&estimate, 0.9), 10 * exp(0.5 * 1.2815516), 1e-5);
    assert_near(sx_estimate_quantile(&estimate, 0.01), 10 * exp(0.5 * -2.3263479), 1e-5);
}

TEST_WITH(a_fixed_overhead_is_told_from_the_work, set_up, tear_down)
{
    for (int i = 0; i < 10; i++)
        learn(task_of(1, 0, -1, 1e6 * exp2(i)), FAST, 30 + exp2(i), 0.02, NULL);
    assert_near(median(task_of(1, 0, -1, 1e4), FAST), 30, 3);
    assert_near(median(task_of(1, 0, -1, 4e9), FAST), 4030, 600);
}

TEST_WITH(a_job_that_changes_is_learned_anew, set_up, tear_down)
{
    const double factors[] = {0.2, 0.5, 1.6, 4};
    const int ages[] = {6, 30, 500};
    int kind = 0;

    for (int shape = 0; shape < 3; shape++) {
        for (int c = 0; c < SX_COUNT(factors) * SX_COUNT(ages); c++) {
            double factor = factors[c % SX_COUNT(factors)];
            int age = ages[c / SX_COUNT(factors)], tasks = shape == 2 ? 4 : 1;

            kind++;
            for (int run = 1; run <= age + 3; run++) {
                double size = 1 + run % 4;

                for (int i = 0; i < tasks; i++)
                    learn(task_of(kind, shape == 2 ? run : 0, i, shape == 1 ? 1e6 * size : NAN),
                          FAST, 100 * (shape == 1 ? size : 1) * (run > age ? factor : 1), 0.03,
                          NULL);
            }
            assert_near(
                median(task_of(kind, shape == 2 ? 9999 : 0, 0, shape == 1 ? 1e6 : NAN), FAST) /
                    factor,
                100, 12);
        }
    }
}

TEST_WITH(a_change_holds_on_the_types_not_tried_since, set_up, tear_down)
{
    for (int i = 0; i < 20; i++)
        learn(task_of(1, 0, -1, NAN), i % 2, 100, 0.03, NULL);
    for (int i = 0; i < 8; i++)
        learn(task_of(1, 0, -1, NAN), FAST, 20, 0.03, NULL);
    assert_near(median(task_of(1, 0, -1, NAN), SLOW), 60, 6);
}

TEST_WITH(noise_and_odd_runs_are_no_change, set_up, tear_down)
{
    for (int kind = 1; kind <= 100; kind++) {
        for (int i = 0; i < 60; i++)
            learn(task_of(kind, 0, -1, NAN), FAST,
                  i == 59 - kind % 3 || (kind % 3 && i == 58 - kind % 3) ? 400 : 100, 0.1, NULL);
        assert_near(median(task_of(kind, 0, -1, NAN), FAST), 104, 10);
    }
}

TEST_WITH(a_job_that_a_slow_type_does_not_slow_is_soon_believed, set_up, tear_down)
{
    for (int i = 0; i < 200; i++)
        learn(task_of(10 + i % 20, 0, -1, NAN), i / 20 % 2, 10, 0.05, NULL);
    learn(task_of(1, 0, -1, NAN), FAST, 60, 0, NULL);
    assert_near(median(task_of(1, 0, -1, NAN), SLOW), 180, 15);
    learn(task_of(1, 0, -1, NAN), SLOW, 20, 0, NULL);
    assert_near(median(task_of(1, 0, -1, NAN), SLOW), 60, 5);
    assert_near(median(task_of(1, 0, -1, NAN), FAST), 60, 5);
}

TEST_WITH(a_type_is_not_forgotten_among_many_runs_on_another, set_up, tear_down)
{
    for (int i = 0; i < 1000; i++)
        learn(task_of(1, 0, -1, NAN), i < 5 ? SLOW : FAST, 10, 0.02, NULL);
    assert_near(median(task_of(1, 0, -1, NAN), SLOW), 30, 2);
}

TEST_WITH(one_user_cannot_outvote_the_others, set_up, tear_down)
{
    for (int kind = 1; kind <= 2000; kind++) {
        struct sx_features job = task_of(kind, 0, -1, NAN);

        job.uid = kind <= 40 ? 10 + kind % 10 : 1;
        learn(job, FAST, kind <= 40 ? 10 : 100, 0, NULL);
        learn(job, SLOW, 10, 0, NULL);
    }
    assert_true(sx_model_type_slowdown(model, SLOW) / sx_model_type_slowdown(model, FAST) > 1.7);
}

TEST_WITH(a_forgotten_kind_says_nothing, set_up, tear_down)
{
    for (int i = 0; i < 8; i++)
        learn(task_of(1, 0, -1, NAN), i % 2, 10, 0, NULL);
    assert_false(isnan(sx_model_type_slowdown(model, SLOW)));

    struct sx_features job = task_of(1, 0, -1, NAN);

    for (int keep = 3; keep >= 0; keep -= 3) {
        sx_model_forget(model, 1, 1, keep);
        assert_int_equal(sx_model_estimate(model, &job, FAST, &fallback).samples, keep);
    }
    assert_true(isnan(sx_model_type_slowdown(model, SLOW)));
}

TEST_WITH(hearsay_counts_for_its_user_alone, set_up, tear_down)
{
    struct sx_features own = task_of(1, 0, -1, NAN), other = own;

    other.uid = 2;
    learn(own, FAST, 10, 0, NULL);
    learn(other, FAST, 10, 0, NULL);
    assert_near(median(own, SLOW), 10, 0.1);
    require(sx_model_set_user_prior(model, 1, FAST, -M_LN2) == 0 &&
            sx_model_set_user_prior(model, 1, SLOW, M_LN2) == 0);
    assert_near(median(own, SLOW), 40, 0.4);
    assert_near(median(other, SLOW), 10, 0.1);
}

/* The next tests have three types, and two nodes of each. */
enum {
    MID = 2,
    TYPES,
    NODES = 2 * TYPES
};
static const char *const nodes[NODES] = {"fast1", "slow1", "mid1", "fast2", "slow2", "mid2"};
static const double unlike_speeds[TYPES] = {1, 3, 1.7}, like_speeds[TYPES] = {1, 1, 1};
static double now;

static void start_afresh(int seed)
{
    tear_down(NULL);
    require(set_up(NULL) == 0 && sx_model_type(model, "mid") == MID);
    random_state = seed;
    now = 0;
}

/* As the daemon learns it: the start is known only to the second. */
static void finish(struct sx_features subject, int node, double seconds)
{
    double span =
        seconds * exp(0.03 * sx_random_normal(&random_state)) + sx_random_unit(&random_state);
    struct sx_observation lesson = {subject,           node % TYPES,
                                    nodes[node],       fmax(span - fmin(0.5, span / 2), 0.3),
                                    .end_time = now++, .node_effect = NAN};

    require(sx_model_observe(model, &lesson) == 0);
}

static struct sx_features variant_of(int variant, int run, int index, double size)
{
    return (struct sx_features){1, 1, 0, variant, run, index, size};
}

static void assert_nodes_usual(void)
{
    for (int node = 0; node < NODES; node++)
        assert_near(sx_model_node_slowdown(model, nodes[node], now), 1, 0.1);
}

/* The tolerance is a share of each type's slowdown against the fast one. */
static void assert_speeds(const double *slowdowns, double tolerance)
{
    for (int type = 0; type < TYPES; type++)
        assert_near(sx_model_type_slowdown(model, type) / sx_model_type_slowdown(model, FAST) /
                        slowdowns[type],
                    1, tolerance);
    assert_nodes_usual();
}

TEST_WITH(reruns_that_find_their_results_teach_nothing, set_up, tear_down)
{
    for (int seed = 0; seed < 48; seed++) {
        const double *slowdowns = seed % 2 ? like_speeds : unlike_speeds;
        int reruns = 1 + seed / 2 % 3, used = 1 + seed / 6 % 4, variant = 1 + seed / 24;
        double work = variant == 1 && seed % 5 == 0 ? 100 : 26, seconds = work > 26 ? 4 : 0.05;

        start_afresh(seed);
        for (int i = 0; i < 12; i++)
            finish(variant_of(1, 1, i, NAN), i % NODES, work * slowdowns[i % TYPES]);
        for (int run = 2; run < 2 + (variant == 1 ? reruns : 1); run++)
            for (int i = 0; i < 12; i++)
                finish(variant_of(variant, run, i, NAN), i % used, seconds);
        for (int type = 0; type < TYPES; type++)
            assert_near(median(variant_of(variant, 9, 50, NAN), type) / slowdowns[type], work,
                        0.1 * work);
        assert_speeds(slowdowns, 0.15);
        assert_false(
            sx_model_can_compare_nodes(model, &(struct sx_features){1, 1, .array_id = 2}, 2, 2));
        assert_true(
            sx_model_can_compare_nodes(model, &(struct sx_features){1, 1, .array_id = 1}, 26, 2));
    }
}

TEST_WITH(a_rerun_on_a_new_type_does_not_make_it_fast, set_up, tear_down)
{
    start_afresh(1);
    for (int i = 0; i < 16; i++)
        finish(variant_of(1, 1 + i / 8, i % 8, NAN), i < 8 ? FAST : MID, i < 8 ? 26 : 0.05);
    assert_true(isnan(sx_model_type_slowdown(model, MID)));
    assert_near(median(variant_of(1, 3, 50, NAN), MID), 26, 2);
}

TEST_WITH(nor_do_tasks_that_were_done_before_the_first_run, set_up, tear_down)
{
    start_afresh(1);
    for (int i = 0; i < 24; i++)
        finish(variant_of(1, 1, i, NAN), i < 12 ? FAST : i % NODES, i < 12 ? 0.05 : 26);
    assert_near(median(variant_of(1, 2, 50, NAN), FAST), 26, 2);
    assert_speeds(like_speeds, 0.1);
}

TEST_WITH(a_job_that_never_does_anything_does_not_compare_types, set_up, tear_down)
{
    start_afresh(1);
    for (int i = 0; i < TASKS; i++)
        finish(variant_of(1, 1, i, NAN), i % NODES, 0.05);
    assert_true(isnan(sx_model_type_slowdown(model, MID)));
    assert_nodes_usual();
}

TEST_WITH(quick_tasks_and_quick_types_are_not_taken_for_that, set_up, tear_down)
{
    start_afresh(1);
    for (int i = 0; i < TASKS; i++) {
        finish(task_of(1, 1, i, NAN), FAST, i == 5 ? 60 : 1);
        finish(task_of(2, 2 + i / 12, i % 12, NAN), i < 12 ? SLOW : FAST, i < 12 ? 108 : 9);
    }
    assert_near(median(task_of(1, 4, 0, NAN), FAST), 1, 0.5);
    assert_near(median(task_of(2, 5, 0, NAN), FAST), 9, 1.5);
}

TEST_WITH(a_job_that_stays_far_quicker_is_followed, set_up, tear_down)
{
    for (int c = 0; c < 4; c++) {
        int tasks = c % 2 ? 6 : 1;
        double seconds = c / 2 ? 20 : 0.05;

        start_afresh(c);
        for (int run = 1; run <= 14; run++) {
            for (int i = 0; i < tasks; i++)
                finish(variant_of(1, c % 2 * run, i, NAN), FAST, run <= 10 ? 600 : seconds);
            assert_near(median(variant_of(1, c % 2 * 99, 0, NAN), FAST), run < 14 ? 600 : seconds,
                        run < 14 ? 60 : 1.5);
        }
        assert_nodes_usual();
    }
}

/* A workflow engine's jobs look alike, whatever their file. */
static struct sx_features file_of(int file, bool engine, double size)
{
    return (struct sx_features){1, 1, engine, engine ? 1 : file, 0, -1, size};
}

TEST_WITH(large_files_do_not_make_their_type_slow, set_up, tear_down)
{
    for (int seed = 0; seed < 96; seed++) {
        const double *slowdowns = seed % 2 ? like_speeds : unlike_speeds;
        bool sized = seed / 2 % 2, engine = seed / 12 % 2;
        int first_large = 6 * (seed / 4 % 3);
        double factor = 3 * exp(3 * seed / 96.0);

        start_afresh(seed);
        for (int i = 0, small = 0; i < 16; i++) {
            bool large = i >= first_large && i < first_large + 4;
            int node = large ? MID : small++ % NODES;
            double work = (large ? factor : 1) * exp(0.05 * sx_random_normal(&random_state));

            finish(file_of(1 + i, engine, sized ? 1e6 * work : NAN), node,
                   10 * work * slowdowns[node % TYPES]);
        }
        assert_speeds(slowdowns, 0.3);

        struct sx_features next = file_of(99, engine, sized ? 1e6 * factor : NAN);

        for (int type = 0; type < TYPES; type++)
            assert_near(median(next, type) / median(next, FAST) / slowdowns[type], 1, 0.3);
        if (sized)
            assert_near(median(next, FAST) / factor, 10, 2.5);
    }
}

TEST_WITH(small_files_count_on_a_type_where_they_take_a_second, set_up, tear_down)
{
    start_afresh(1);
    for (int i = 0; i < 24; i++)
        finish(file_of(1 + i, false, NAN), i < 12 ? i % NODES : MID,
               i < 12 ? unlike_speeds[i % TYPES] : 60);
    /* The clock allows no more than this. */
    assert_speeds(unlike_speeds, 0.5);
    assert_true(median(file_of(99, false, NAN), FAST) < median(file_of(99, false, NAN), SLOW));
}

TEST_WITH(arrays_of_other_work_do_not_compare_their_types, set_up, tear_down)
{
    start_afresh(1);
    for (int i = 0; i < 24; i++)
        finish(variant_of(1 + i / 12, 1 + i / 12, i % 12, NAN), i < 12 ? FAST : MID,
               i < 12 ? 10 : 50);
    assert_true(isnan(sx_model_type_slowdown(model, MID)));
    for (int i = 0; i < 12; i++)
        finish(variant_of(3, 3, i, NAN), i % NODES, 200 * unlike_speeds[i % TYPES]);
    assert_speeds(unlike_speeds, 0.1);
    assert_near(median(variant_of(4, 4, 0, NAN), SLOW) / median(variant_of(4, 4, 0, NAN), FAST), 3,
                0.2);
}

TEST_WITH(similar_jobs_compare_types_with_more_doubt_than_the_same_job, set_up, tear_down)
{
    double doubt[2];

    for (int similar = 0; similar < 2; similar++) {
        start_afresh(1);
        for (int i = 0; i < 12; i++)
            finish(variant_of(1 + similar * i, 0, -1, NAN), i % 2, 20 * unlike_speeds[i % 2]);
        assert_near(sx_model_type_slowdown(model, SLOW) / sx_model_type_slowdown(model, FAST), 3,
                    0.5);
        doubt[similar] =
            sx_model_estimate(model, &(struct sx_features){1, 1, 0, 99, .input_bytes = NAN}, SLOW,
                              NULL)
                .log.mean_se;
    }
    assert_true(doubt[1] > 2 * doubt[0]);
}

TEST_WITH(runs_count_in_the_order_of_their_ends, set_up, tear_down)
{
    struct sx_features job = task_of(1, 0, -1, NAN);

    for (int old = 5; old <= 500; old *= 10) {
        start_afresh(old);
        now = 1e6;
        for (int i = 0; i < 3; i++)
            finish(job, FAST, 3000);
        for (int i = 0; i < old; i++) {
            now = 1e5 * sx_random_unit(&random_state);
            finish(job, FAST, 600);
        }
        now = 1e6;
        assert_near(median(job, FAST), 3000, 200);
        assert_nodes_usual();
        sx_model_forget(model, 1, 1, 1);
        assert_near(median(job, FAST), 3000, 300);
    }
}

TEST_WITH(older_imports_do_not_stand_in_for_a_run_of_its_own, set_up, tear_down)
{
    struct sx_features job = {1, 1, 2, 1, .input_bytes = NAN};

    start_afresh(1);
    now = 1e6;
    finish(job, FAST, 3000);
    for (now = 0; now < 10;)
        finish(task_of(2, 0, -1, NAN), FAST, 600);
    assert_near(median(job, FAST), 3000, 300);
}

static long fits_for_a_round(int arrays, int variants)
{
    long before = sx_model_fit_count(model);

    for (int i = 0; i < 10 * arrays; i++)
        median(variant_of(1 + i % arrays % variants, 100 + i % arrays, i, NAN), i % TYPES);
    return sx_model_fit_count(model) - before;
}

TEST_WITH(many_arrays_of_a_kind_take_few_fits, set_up, tear_down)
{
    start_afresh(1);
    for (int i = 0; i < 120; i++)
        finish(variant_of(1 + i / 6, 1 + i / 6, i % 6, NAN), i % NODES, 20);
    /* One for each variant that has run, one for the others, and one for the types. The first round
     * may find that they have yet to take in the last task. */
    assert_in_range(fits_for_a_round(50, 1), 1, 2);
    assert_in_range(fits_for_a_round(50, 50), 19, 2 * 22);
    assert_int_equal(fits_for_a_round(500, 500), 0);
}

TEST_WITH(only_the_fits_in_use_are_kept, set_up, tear_down)
{
    enum {
        KINDS = 40000
    };

    for (int kind = 1; kind <= KINDS; kind++) {
        learn(task_of(kind, 0, -1, NAN), FAST, 10, 0, NULL);
        median(task_of(kind, 0, -1, NAN), FAST);
        median(task_of(1, 0, -1, NAN), FAST);
    }
    assert_int_equal(sx_model_fit_count(model), KINDS);
    assert_near(median(task_of(2, 0, -1, NAN), FAST), 10, 0.1);
    assert_int_equal(sx_model_fit_count(model), KINDS + 1);
}
