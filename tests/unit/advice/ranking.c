#include "common/stats.h"
#include "fixture.h"

static void set_prices(double fast, double slow)
{
    job.aim = SX_AIM_CHEAPEST;
    job.groups[FAST].type.price = fast;
    job.groups[SLOW].type.price = slow;
}

static void make_busy(int type, double wait_s)
{
    job.groups[type].free_cpus = 0;
    job.groups[type].next_free_s = job.groups[type].next_idle_s = wait_s;
}

static void make_untried(int type, double seconds)
{
    struct sx_type_estimate *estimate = &job.estimates[type];

    estimate->runs = 0;
    estimate->measured = false;
    estimate->time.p50 = estimate->time.p90 = estimate->time.upper = seconds;
}

static const char *best(void)
{
    ask();
    return job.ranking.best ? job.ranking.best->group->type.id : "none";
}

TEST(the_soonest_end_counts_the_wait)
{
    begin(3);
    assert_string_equal(best(), "fast");
    make_busy(FAST, 110);
    assert_string_equal(best(), "fast");
    make_busy(FAST, 130);
    assert_string_equal(best(), "slow");
    job.request.constraint = "gpu";
    assert_string_equal(best(), "none");
}

TEST(the_cheapest_type_must_meet_the_deadline)
{
    begin(3);
    set_prices(8, 1);
    assert_string_equal(best(), "slow");
    assert_near(job.ranking.best->cost, 0.5 * 160 / 3600, 1e-12);
    job.request.deadline_s = 100;
    assert_string_equal(best(), "fast");
    job.request.deadline_s = 10;
    assert_string_equal(best(), "fast");
    assert_non_null(
        strstr(job.message, "quickest on fast: about 40.0 s, which misses its deadline"));
    begin(3);
    set_prices(NAN, NAN);
    assert_string_equal(best(), "fast");
    assert_int_equal(job.ranking.aim, SX_AIM_SOONEST);
}

TEST(an_untried_type_is_explored_if_it_may_be_better_and_is_safe)
{
    begin(3);
    make_untried(SLOW, 44);
    assert_string_equal(best(), "fast");
    assert_ptr_equal(sx_ranking_explore(&job.ranking, NULL, NULL), &job.ranking.candidates[SLOW]);
    job.request.resources.time_limit_s = 50;
    ask();
    assert_null(sx_ranking_explore(&job.ranking, NULL, NULL));
    begin(3);
    make_untried(SLOW, 160);
    ask();
    assert_null(sx_ranking_explore(&job.ranking, NULL, NULL));
    make_untried(SLOW, 44);
    job.estimates[SLOW].exploring = true;
    ask();
    assert_null(sx_ranking_explore(&job.ranking, NULL, NULL));
}

/* By the midpoint rule. Of two runs, one that is in time is better than one that is not. */
static double integrate_improvement(const struct sx_candidate *known,
                                    const struct sx_candidate *untried)
{
    const double step = 1e-3, deadline = job.request.deadline_s;
    double known_s = known->estimate.time.p50, median = untried->estimate.time.p50, sum = 0;
    double sd = hypot(fmax(untried->estimate.log_se, 0.3), log(median / known_s) / 2);

    for (int i = -8000; i < 8000; i++) {
        double z = (i + 0.5) * step, seconds = median * exp(z * sd);
        double ratio = known_s > deadline   ? (seconds > deadline ? seconds / known_s : 0)
                       : seconds > deadline ? 1
                       : job.aim == SX_AIM_CHEAPEST
                           ? untried->cost * seconds / median / known->cost
                           : (untried->wait_s + seconds) / (known->wait_s + known_s);

        sum += step * sx_stats_normal_pdf(z) * fmax(1 - ratio, 0);
    }
    return sum;
}

TEST(expected_improvement_equals_its_integral)
{
    uint64_t random = 1;
    int worthwhile = 0;

    for (int round = 0; round < 100; round++) {
        begin(3);
        make_untried(SLOW, 20 + 60 * sx_random_unit(&random));
        job.estimates[SLOW].log_se = sx_random_unit(&random);
        job.request.deadline_s = 20 + 80 * sx_random_unit(&random);
        make_busy(SLOW, 60 * sx_random_unit(&random));
        if (round % 2)
            set_prices(1, 0.5 + sx_random_unit(&random));
        ask();
        job.ranking.best = &job.ranking.candidates[FAST];

        double expected = integrate_improvement(job.ranking.best, &job.ranking.candidates[SLOW]);

        assert_near(sx_ranking_expected_improvement(&job.ranking, &job.ranking.candidates[SLOW]),
                    expected, 1e-3);
        worthwhile += expected > 0.05;
    }
    assert_true(worthwhile > 20);
}

TEST(a_type_is_preferred_only_over_one_that_also_has_room)
{
    const struct sx_candidate *candidates = job.ranking.candidates;

    begin(3);
    ask();
    assert_true(sx_ranking_is_worth_preferring(&job.ranking, &candidates[FAST]));
    assert_false(sx_ranking_is_worth_preferring(&job.ranking, &candidates[SLOW]));
    make_busy(SLOW, 30);
    ask();
    assert_false(sx_ranking_is_worth_preferring(&job.ranking, &candidates[FAST]));
}

TEST(a_type_with_no_feature_of_its_own_is_named_by_its_partition)
{
    begin(2);
    job.groups[FAST].type.features = "x86,avx";
    job.groups[SLOW].type.features = "x86";
    assert_string_equal(ask(), "--constraint=avx");
    job.request.constraint = "x86";
    assert_string_equal(ask(), "--constraint='x86&avx'");
    job.groups[FAST].type.features = "x86";
    assert_string_equal(ask(), "");
    job.groups[FAST].type.partitions = job.request.partitions = "main,new";
    assert_string_equal(ask(), "--partition=new");
}

TEST(the_json_has_each_type_with_its_chance)
{
    json_object *object = json_object_new_object();

    begin(3);
    job.estimates[SLOW].time = job.estimates[FAST].time;
    job.estimates[SLOW].time.p50 *= exp(0.1 * M_SQRT2); /* one deviation of the difference */
    ask();
    sx_ranking_write_json(&job.ranking, object);

    json_object *types = sx_json_get(object, "types");

    assert_string_equal(sx_json_string(sx_json_get(object, "best"), "type", ""), "fast");
    assert_string_equal(sx_json_string(object, "evidence", ""), "exact");
    assert_int_equal(sx_json_length(types), TYPES);
    assert_near(sx_json_number(json_object_array_get_idx(types, FAST), "chance_best", 0), 0.84,
                0.03);
    assert_near(sx_json_number(json_object_array_get_idx(types, SLOW), "chance_best", 0), 0.16,
                0.03);
    json_object_put(object);
}
