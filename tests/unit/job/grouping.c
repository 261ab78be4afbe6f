#include "job/grouping.h"

#include "test.h"

static struct sx_grouper grouper;
static double next_job_s;

static int set_up(void **state)
{
    (void)state;
    memset(&grouper, 0, sizeof(grouper));
    return 0;
}

#define GROUPER_TEST(name) TEST_WITH(name, set_up, NULL)
#define SUBMIT(now, kind, ...)                                                                     \
    submit(now, kind, (struct sx_grouper_job){.independent = true, __VA_ARGS__})

static struct sx_job_key submit(double now, int64_t kind, struct sx_grouper_job job)
{
    struct sx_job_key key = {.kind = kind};

    next_job_s = sx_grouper_add(&grouper, &job, now, &key);
    return key;
}

GROUPER_TEST(a_loop_is_a_kind_that_repeats_within_seconds)
{
    struct sx_job_key first = SUBMIT(10, 1);

    assert_true(first.grouping == SX_GROUPING_FIRST && next_job_s == 0);
    assert_true(SUBMIT(11, 2).grouping == SX_GROUPING_FIRST && next_job_s == 0);
    assert_int_equal(SUBMIT(11, 1, .uid = 7).grouping, SX_GROUPING_FIRST);
    assert_int_equal(SUBMIT(11, 1, .queue = 7).grouping, SX_GROUPING_FIRST);

    struct sx_job_key second = SUBMIT(12, 1);

    assert_true(second.grouping == SX_GROUPING_LOOP && next_job_s > 0);
    assert_int_equal(second.group, first.group);
    assert_int_not_equal(SUBMIT(20, 1).group, first.group);
}

GROUPER_TEST(a_first_job_awaits_more_only_if_its_kind_last_came_in_a_loop)
{
    SUBMIT(10, 1);
    SUBMIT(11, 1);
    assert_true(SUBMIT(100, 1).grouping == SX_GROUPING_FIRST && next_job_s > 0);
    assert_true(SUBMIT(200, 1).grouping == SX_GROUPING_FIRST && next_job_s == 0);
}

GROUPER_TEST(a_workflows_run_keeps_its_group_over_any_pause)
{
    struct sx_job_key first = SUBMIT(10, 1, .run = 5, .run_has_id = true);

    assert_int_equal(first.grouping, SX_GROUPING_RUN);
    assert_int_equal(SUBMIT(90000, 2, .run = 5, .run_has_id = true).group, first.group);
    assert_int_not_equal(SUBMIT(90001, 2, .run = 5, .uid = 7).group, first.group);
    assert_int_equal(SUBMIT(90002, 2, .run = 6).grouping, SX_GROUPING_FOLDER);
}

GROUPER_TEST(a_flood_is_not_grouped_and_costs_other_users_nothing)
{
    int grouped = 0;

    for (int i = 0; i < 10000; i++)
        grouped += SUBMIT(10 + i / 100.0, 1).grouping != SX_GROUPING_NONE;
    assert_in_range(grouped, SX_MAX_GROUPED_JOBS, SX_MAX_GROUPED_JOBS + 10);
    SUBMIT(110, 1, .uid = 7);
    assert_int_equal(SUBMIT(110, 1, .uid = 7).grouping, SX_GROUPING_LOOP);
    assert_int_equal(SUBMIT(1000, 1).grouping, SX_GROUPING_FIRST);
}
