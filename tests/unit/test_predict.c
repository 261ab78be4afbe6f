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
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
