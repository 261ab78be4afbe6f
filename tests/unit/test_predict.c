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

static struct sx_subject task_of(int kind, int run, int index, double size)
{
    return (struct sx_subject){1, kind, 0, kind, run, index, size};
}

/* Slow nodes take three times as long. */
static void learn(struct sx_subject subject, int type, double seconds, double noise,
                  const char *node)
{
    struct sx_lesson lesson = {subject, type, node,
                               seconds * (type == SLOW ? 3 : 1) *
                                   exp(noise * sx_random_normal(&random_state)),
                               .node_effect = NAN};

    require(sx_model_learn(model, &lesson) == 0);
}

static double median(struct sx_subject subject, int type)
{
    return exp(sx_model_estimate(model, &subject, type, &fallback).log.mean);
}

TEST(one_run_with_sizes_teaches_slope_and_speed)
{
    for (int i = 0; i < TASKS; i++)
        learn(task_of(1, 10, i, 1e6 * (i + 1)), i % 2, 2.0 * (i + 1), 0.05, NULL);
    assert_near(median(task_of(1, 11, 0, 15e6), FAST), 30, 3);
    assert_near(median(task_of(1, 11, 1, 40e6), SLOW), 240, 30);
}

TEST(one_kind_teaches_others_the_speed_of_a_type)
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

TEST(an_index_counts_as_far_as_it_repeats)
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

TEST(the_p90_covers_nine_runs_in_ten)
{
    int covered = 0, kinds = 400;

    for (int kind = 1; kind <= kinds; kind++) {
        double noise = 0.1 + 0.4 * sx_random_unit(&random_state);
        struct sx_subject job = task_of(kind, 0, -1, NAN);

        for (int i = 0; i < 8; i++)
            learn(job, FAST, 60, noise, NULL);

        struct sx_guess guess = sx_model_estimate(model, &job, FAST, &fallback).log;

        covered += log(60) + noise * sx_random_normal(&random_state) <=
                   guess.mean + 1.2816 * hypot(guess.spread, guess.doubt);
    }
    assert_near((double)covered / kinds, 0.9, 0.05);
}

TEST(a_node_that_turns_slow_is_noticed_and_forgiven)
{
    for (int i = 0; i < 3 * TASKS; i++)
        learn(task_of(1, 0, -1, NAN), FAST, i % 3 == 0 && i > 2 * TASKS ? 20 : 10, 0.05,
              i % 3 ? "good" : "bad");
    assert_near(sx_model_node_slowdown(model, "bad", 0), 2, 0.3);
    assert_near(sx_model_node_slowdown(model, "good", 0), 1, 0.1);
    assert_near(sx_model_node_slowdown(model, "bad", 7 * 86400), 1, 0.01);
}

TEST(users_and_variants_are_kept_apart)
{
    struct sx_subject quick = task_of(1, 0, -1, NAN), lengthy = quick, stranger = quick;

    lengthy.variant = 2;
    stranger.uid = 2;
    for (int i = 0; i < 3; i++) {
        learn(quick, FAST, 5, 0, NULL);
        learn(lengthy, FAST, 500, 0, NULL);
    }
    assert_near(median(quick, FAST), 5, 0.1);
    assert_near(median(lengthy, FAST), 500, 10);
    assert_int_equal(sx_model_estimate(model, &stranger, FAST, &fallback).samples, 0);
}

TEST(a_timeout_is_a_lower_bound)
{
    struct sx_lesson lesson = {task_of(1, 0, -1, NAN), FAST, NULL, 60, true, .node_effect = NAN};

    require(sx_model_learn(model, &lesson) == 0);
    assert_true(median(lesson.subject, FAST) > 70);
}

TEST(memory_that_ran_out_is_a_lower_bound)
{
    struct sx_model *memory = sx_model_create_for_memory();
    struct sx_subject job = task_of(1, 0, -1, NAN);

    require(memory && sx_model_type(memory, "fast") == FAST);
    for (int i = 0; i < 12; i++)
        require(sx_model_learn(memory, &(struct sx_lesson){job, FAST, NULL, i < 10 ? 1e9 : 4e9,
                                                           i >= 10, .node_effect = NAN}) == 0);

    struct sx_estimate estimate = sx_model_estimate(memory, &job, FAST, NULL);

    assert_true(sx_estimate_quantile(&estimate, 0.5) > 4e9);
    sx_model_destroy(memory);
}

TEST(quantiles_are_the_lognormals)
{
    struct sx_estimate estimate = {{log(10), 0.3, 0.4}};

    assert_near(sx_estimate_quantile(&estimate, 0.5), 10, 1e-9);
    assert_near(sx_estimate_quantile(&estimate, 0.9), 10 * exp(0.5 * 1.2815516), 1e-5);
    assert_near(sx_estimate_quantile(&estimate, 0.01), 10 * exp(0.5 * -2.3263479), 1e-5);
}

TEST(a_fixed_overhead_is_told_from_the_work)
{
    for (int i = 0; i < 10; i++)
        learn(task_of(1, 0, -1, 1e6 * exp2(i)), FAST, 30 + exp2(i), 0.02, NULL);
    assert_near(median(task_of(1, 0, -1, 1e4), FAST), 30, 3);
    assert_near(median(task_of(1, 0, -1, 4e9), FAST), 4030, 600);
}

TEST(a_job_that_changes_is_learned_anew)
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

TEST(a_change_holds_on_the_types_not_tried_since)
{
    for (int i = 0; i < 20; i++)
        learn(task_of(1, 0, -1, NAN), i % 2, 100, 0.03, NULL);
    for (int i = 0; i < 8; i++)
        learn(task_of(1, 0, -1, NAN), FAST, 20, 0.03, NULL);
    assert_near(median(task_of(1, 0, -1, NAN), SLOW), 60, 6);
}

TEST(noise_and_odd_runs_are_no_change)
{
    for (int kind = 1; kind <= 100; kind++) {
        for (int i = 0; i < 60; i++)
            learn(task_of(kind, 0, -1, NAN), FAST,
                  i == 59 - kind % 3 || (kind % 3 && i == 58 - kind % 3) ? 400 : 100, 0.1, NULL);
        assert_near(median(task_of(kind, 0, -1, NAN), FAST), 104, 10);
    }
}

TEST(a_job_that_a_slow_type_does_not_slow_is_soon_believed)
{
    for (int i = 0; i < 200; i++)
        learn(task_of(10 + i % 20, 0, -1, NAN), i / 20 % 2, 10, 0.05, NULL);
    learn(task_of(1, 0, -1, NAN), FAST, 60, 0, NULL);
    assert_near(median(task_of(1, 0, -1, NAN), SLOW), 180, 15);
    learn(task_of(1, 0, -1, NAN), SLOW, 20, 0, NULL);
    assert_near(median(task_of(1, 0, -1, NAN), SLOW), 60, 5);
    assert_near(median(task_of(1, 0, -1, NAN), FAST), 60, 5);
}

TEST(a_type_is_not_forgotten_among_many_runs_on_another)
{
    for (int i = 0; i < 1000; i++)
        learn(task_of(1, 0, -1, NAN), i < 5 ? SLOW : FAST, 10, 0.02, NULL);
    assert_near(median(task_of(1, 0, -1, NAN), SLOW), 30, 2);
}

TEST(one_user_cannot_outvote_the_others)
{
    for (int kind = 1; kind <= 2000; kind++) {
        struct sx_subject job = task_of(kind, 0, -1, NAN);

        job.uid = kind <= 40 ? 10 + kind % 10 : 1;
        learn(job, FAST, kind <= 40 ? 10 : 100, 0, NULL);
        learn(job, SLOW, 10, 0, NULL);
    }
    assert_true(sx_model_type_slowdown(model, SLOW) / sx_model_type_slowdown(model, FAST) > 1.7);
}

TEST(a_forgotten_kind_says_nothing)
{
    for (int i = 0; i < 8; i++)
        learn(task_of(1, 0, -1, NAN), i % 2, 10, 0, NULL);
    assert_false(isnan(sx_model_type_slowdown(model, SLOW)));

    struct sx_subject job = task_of(1, 0, -1, NAN);

    for (int keep = 3; keep >= 0; keep -= 3) {
        sx_model_forget(model, 1, 1, keep);
        assert_int_equal(sx_model_estimate(model, &job, FAST, &fallback).samples, keep);
    }
    assert_true(isnan(sx_model_type_slowdown(model, SLOW)));
}

TEST(hearsay_counts_for_its_user_alone)
{
    struct sx_subject own = task_of(1, 0, -1, NAN), other = own;

    other.uid = 2;
    learn(own, FAST, 10, 0, NULL);
    learn(other, FAST, 10, 0, NULL);
    assert_near(median(own, SLOW), 10, 0.1);
    require(sx_model_hearsay(model, 1, FAST, -M_LN2) == 0 &&
            sx_model_hearsay(model, 1, SLOW, M_LN2) == 0);
    assert_near(median(own, SLOW), 40, 0.4);
    assert_near(median(other, SLOW), 10, 0.1);
}

#define FRESH(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        FRESH(one_run_with_sizes_teaches_slope_and_speed),
        FRESH(one_kind_teaches_others_the_speed_of_a_type),
        FRESH(an_index_counts_as_far_as_it_repeats),
        FRESH(the_p90_covers_nine_runs_in_ten),
        FRESH(a_node_that_turns_slow_is_noticed_and_forgiven),
        FRESH(users_and_variants_are_kept_apart),
        FRESH(a_timeout_is_a_lower_bound),
        FRESH(memory_that_ran_out_is_a_lower_bound),
        FRESH(quantiles_are_the_lognormals),
        FRESH(a_fixed_overhead_is_told_from_the_work),
        FRESH(a_job_that_changes_is_learned_anew),
        FRESH(a_change_holds_on_the_types_not_tried_since),
        FRESH(noise_and_odd_runs_are_no_change),
        FRESH(a_job_that_a_slow_type_does_not_slow_is_soon_believed),
        FRESH(a_type_is_not_forgotten_among_many_runs_on_another),
        FRESH(one_user_cannot_outvote_the_others),
        FRESH(a_forgotten_kind_says_nothing),
        FRESH(hearsay_counts_for_its_user_alone),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
