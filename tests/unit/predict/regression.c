#include "fixture.h"

TEST(one_array_with_sizes_gives_slope_and_speed)
{
    reset_model(1);
    for (int i = 0; i < TASKS; i++)
        observe(task_of(1, 10, i, 1e6 * (i + 1)), i % 2, 2.0 * (i + 1), 0.05, NULL);
    assert_near(median(task_of(1, 11, 0, 15e6), FAST), 30, 3);
    assert_near(median(task_of(1, 11, 1, 40e6), SLOW), 240, 30);
}

TEST(an_index_counts_as_far_as_it_repeats)
{
    reset_model(1);
    for (int run = 1; run <= 4; run++) {
        for (int i = 0; i < TASKS; i++) {
            observe(task_of(1, run, i, NAN), FAST, i == 5 ? 80 : 10, 0.05, NULL);
            observe(task_of(2, 10 + run, i, NAN), FAST, i == run ? 80 : 10, 0.05, NULL);
        }
    }
    assert_near(median(task_of(1, 9, 5, NAN), FAST), 80, 10);
    assert_near(median(task_of(2, 19, 4, NAN), FAST), 11, 2);
}

TEST(the_p90_covers_nine_runs_in_ten)
{
    int covered = 0, kinds = 400;

    reset_model(1);
    for (int kind = 1; kind <= kinds; kind++) {
        double noise = 0.1 + 0.4 * sx_random_unit(&random_state);
        struct sx_features job = task_of(kind, 0, -1, NAN);

        for (int i = 0; i < 8; i++)
            observe(job, FAST, 60, noise, NULL);

        struct sx_predictive predictive = sx_model_estimate(model, &job, FAST, &fallback).log;

        covered += log(60) + noise * sx_random_normal(&random_state) <=
                   predictive.mean + 1.2816 * hypot(predictive.residual_sd, predictive.mean_se);
    }
    assert_near((double)covered / kinds, 0.9, 0.05);
}

TEST(users_and_variants_are_kept_apart)
{
    struct sx_features quick = task_of(1, 0, -1, NAN), lengthy = quick, other_user = quick;

    reset_model(1);
    lengthy.exact_hash = 2;
    other_user.uid = 2;
    for (int i = 0; i < 3; i++) {
        observe(quick, FAST, 5, 0, NULL);
        observe(lengthy, FAST, 500, 0, NULL);
    }
    assert_near(median(quick, FAST), 5, 0.1);
    assert_near(median(lengthy, FAST), 500, 10);
    assert_int_equal(sx_model_estimate(model, &other_user, FAST, &fallback).samples, 0);
}

TEST(quantiles_are_the_lognormals)
{
    struct sx_estimate estimate = {.log = {.mean = log(10), .residual_sd = 0.3, .mean_se = 0.4}};

    assert_near(sx_estimate_quantile(&estimate, 0.5), 10, 1e-9);
    assert_near(sx_estimate_quantile(&estimate, 0.9), 10 * exp(0.5 * 1.2815516), 1e-5);
    assert_near(sx_estimate_quantile(&estimate, 0.01), 10 * exp(0.5 * -2.3263479), 1e-5);
}

TEST(a_fixed_overhead_is_told_from_the_work)
{
    reset_model(1);
    for (int i = 0; i < 10; i++)
        observe(task_of(1, 0, -1, 1e6 * exp2(i)), FAST, 30 + exp2(i), 0.02, NULL);
    assert_near(median(task_of(1, 0, -1, 1e4), FAST), 30, 3);
    assert_near(median(task_of(1, 0, -1, 4e9), FAST), 4030, 600);
}

static struct sx_features on_cpus(int cpus)
{
    struct sx_features job = variant_of(cpus, 0, -1, NAN);

    job.cpus = cpus;
    job.nodes = 1;
    return job;
}

TEST(three_counts_of_cpus_predict_the_others)
{
    reset_model(1);
    for (int cpus = 4; cpus <= 16; cpus *= 2)
        observe(on_cpus(cpus), 0, 2 + 64.0 / cpus, 0, NULL);
    assert_near(median(on_cpus(2), 0), 34, 0.15 * 34);
    assert_near(median(on_cpus(12), 0), 7.33, 0.1 * 7.33);
}

TEST(a_job_that_does_not_scale_is_not_taken_to)
{
    reset_model(1);
    for (int cpus = 4; cpus <= 16; cpus *= 2)
        observe(on_cpus(cpus), 0, 100, 0, NULL);
    assert_near(median(on_cpus(2), 0), 100, 10);
    assert_near(median(on_cpus(32), 0), 100, 10);
}
