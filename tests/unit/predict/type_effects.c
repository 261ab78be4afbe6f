#include "fixture.h"

TEST(the_speed_of_a_type_carries_over_to_other_kinds)
{
    reset_model(1);
    assert_true(isnan(sx_model_type_slowdown(model, SLOW)));
    for (int i = 0; i < TASKS; i++) {
        observe(task_of(1, 10, i, NAN), i % 2, 10, 0.05, NULL);
        observe(task_of(2, 11, i, NAN), FAST, 50, 0.05, NULL);
    }
    assert_near(median(task_of(2, 12, 0, NAN), SLOW), 150, 25);
    assert_near(median(task_of(3, 13, 0, NAN), SLOW) / median(task_of(3, 13, 0, NAN), FAST), 3,
                0.5);
}

TEST(one_run_outweighs_the_pooled_effect_of_a_type)
{
    reset_model(1);
    for (int i = 0; i < 200; i++)
        observe(task_of(10 + i % 20, 0, -1, NAN), i / 20 % 2, 10, 0.05, NULL);
    observe(task_of(1, 0, -1, NAN), FAST, 60, 0, NULL);
    assert_near(median(task_of(1, 0, -1, NAN), SLOW), 180, 15);
    observe(task_of(1, 0, -1, NAN), SLOW, 20, 0, NULL);
    assert_near(median(task_of(1, 0, -1, NAN), SLOW), 60, 5);
    assert_near(median(task_of(1, 0, -1, NAN), FAST), 60, 5);
}

TEST(one_users_weight_is_capped)
{
    reset_model(1);
    for (int kind = 1; kind <= 2000; kind++) {
        struct sx_features job = task_of(kind, 0, -1, NAN);

        job.uid = kind <= 40 ? 10 + kind % 10 : 1;
        observe(job, FAST, kind <= 40 ? 10 : 100, 0, NULL);
        observe(job, SLOW, 10, 0, NULL);
    }
    assert_true(sx_model_type_slowdown(model, SLOW) / sx_model_type_slowdown(model, FAST) > 1.7);
}

TEST(a_forgotten_kind_no_longer_contributes)
{
    reset_model(1);
    for (int i = 0; i < 8; i++)
        observe(task_of(1, 0, -1, NAN), i % 2, 10, 0, NULL);
    assert_false(isnan(sx_model_type_slowdown(model, SLOW)));

    struct sx_features job = task_of(1, 0, -1, NAN);

    for (int keep = 3; keep >= 0; keep -= 3) {
        sx_model_forget(model, 1, 1, keep);
        assert_int_equal(sx_model_estimate(model, &job, FAST, &fallback).samples, keep);
    }
    assert_true(isnan(sx_model_type_slowdown(model, SLOW)));
}

TEST(a_users_prior_counts_for_that_user_alone)
{
    struct sx_features own = task_of(1, 0, -1, NAN), other = own;

    reset_model(1);
    other.uid = 2;
    observe(own, FAST, 10, 0, NULL);
    observe(other, FAST, 10, 0, NULL);
    assert_near(median(own, SLOW), 10, 0.1);
    require(sx_model_set_user_prior(model, 1, FAST, -M_LN2) == 0 &&
            sx_model_set_user_prior(model, 1, SLOW, M_LN2) == 0);
    assert_near(median(own, SLOW), 40, 0.4);
    assert_near(median(other, SLOW), 10, 0.1);
}
