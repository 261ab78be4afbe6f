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

/* With the optimiser's answers for one count. */
static const struct sx_candidate *explore(double slow_s, double priority)
{
    static struct sx_scaling_point points[TYPES];

    points[FAST] = (struct sx_scaling_point){
        .type_id = "fast", .cpus = 1, .runs = 3, .time_s = 40, .priority = NAN};
    points[SLOW] = (struct sx_scaling_point){
        .type_id = "slow", .cpus = 1, .time_s = slow_s, .log_se = 0.3, .priority = priority};
    make_untried(SLOW, 100);
    summarize(1);
    job.profile.scaling = (struct sx_scaling){.cpus = 1, .points = points, .count = TYPES};
    rank();
    return sx_ranking_explore(&job.ranking, NULL, NULL);
}

TEST(an_untried_type_is_explored_if_the_optimiser_would_and_it_is_safe)
{
    begin(3);
    assert_ptr_equal(explore(44, 0.1), &job.ranking.candidates[SLOW]);
    assert_ptr_equal(job.ranking.best, &job.ranking.candidates[FAST]);
    assert_null(explore(44, NAN));
    job.request.resources.time_limit_s = 50;
    assert_null(explore(44, 0.1));
    begin(3);
    job.estimates[SLOW].exploring = true;
    assert_null(explore(44, 0.1));
}

TEST(an_untried_type_can_be_the_best_but_is_not_the_surest)
{
    begin(3);
    explore(36, 0.1);
    assert_ptr_equal(job.ranking.best, &job.ranking.candidates[SLOW]);
    assert_near(job.ranking.best->estimate.time.p50, 36, 1e-9);
    assert_true(job.ranking.best->estimate.time.worst_case >= 160);
    assert_ptr_equal(sx_ranking_surest(&job.ranking, NULL, NULL), &job.ranking.candidates[FAST]);
}

TEST(an_untried_type_is_suggested_for_its_speed_and_not_for_the_queue)
{
    begin(2);
    explore(25, NAN);
    job.request.work_hash = job.profile.scaling.work_hash = 1;
    assert_string_equal(rank(), "--prefer=slow");
    make_busy(FAST, 600);
    explore(40, NAN);
    job.profile.scaling.work_hash = 1;
    assert_string_equal(rank(), "");
}

TEST(the_best_has_the_highest_chance_and_the_soonest_end)
{
    uint64_t random = 1;
    double chances[TYPES];

    for (int round = 0; round < 200; round++) {
        begin(3);
        make_untried(SLOW, 20 + 40 * sx_random_unit(&random));
        job.estimates[SLOW].log_se = sx_random_unit(&random);
        make_busy(round % 2, 20 * sx_random_unit(&random));
        ask();
        sx_ranking_chances(&job.ranking, chances);

        int named = (int)(job.ranking.best - job.ranking.candidates);
        const struct sx_candidate *other = &job.ranking.candidates[!named];

        assert_true(chances[named] >= chances[!named]);
        assert_near(chances[FAST] + chances[SLOW], 1, 1e-9);
        assert_true(job.ranking.best->wait_s + job.ranking.best->estimate.time.p50 <=
                    other->wait_s + other->estimate.time.p50);
    }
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
