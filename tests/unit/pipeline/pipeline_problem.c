#include "fixture.h"

#include "pipeline/warm_start.h"

CYCLE_TEST(a_pipeline_knows_its_jobs_its_longest_limit_and_whether_it_is_contested)
{
    JOB(.id = 3, .task = -1, .dependency = "e1", .limit = 90, WAITING);
    JOB(OTHER(2), .dependency = "e1", WAITING);
    JOB(.id = 1, .task = 0, .limit = 900, TASK);
    JOB(.id = 1, ARRAY("1-4"), .limit = 60, READY);
    load_cluster();
    require(cycle.all.count == 2);

    const struct sx_pipeline *own = &cycle.all.items[0], *other = &cycle.all.items[1];

    require(own->job_count == 3 && other->job_count == 1);
    assert_true(own->jobs[0]->id == 1 && own->jobs[2]->id == 3 && other->jobs[0]->id == 2);
    assert_true(own->max_limit_s == 90 && isinf(other->max_limit_s));
    assert_true(!own->contested && other->contested);
}

CYCLE_TEST(an_array_that_waits_for_an_array_takes_few_edges)
{
    JOB(.id = 1, ARRAY("0-999"), READY);
    JOB(.id = 2, ARRAY("0-999"), .dependency = "e1", WAITING);
    JOB(.id = 3, ARRAY("0-999"), .dependency = "c2", WAITING);
    plan_first();
    assert_int_equal(cycle.all.count, 1);
    assert_true(cycle.input.problem->edge_count <= 5000);
    assert_int_equal(cycle.input.stages[2].planned, 1000);
    assert_true(cycle.input.trusted);
}

CYCLE_TEST(a_hold_keeps_its_descendants_out_of_the_plan)
{
    JOB(.id = 1, .task = 0, .state = SX_JOB_HELD, TASK);
    JOB(.id = 1, .task = 1, READY);
    JOB(.id = 2, ARRAY("0-1"), .dependency = "c1", WAITING);
    JOB(.id = 3, .task = -1, .dependency = "f1", WAITING);
    plan_first();
    assert_int_equal(cycle.input.stages[1].blocked, 1);
    assert_int_equal(cycle.input.stages[1].planned, 1);
    assert_int_equal(cycle.input.stages[2].conditional, 1);
}

CYCLE_TEST(a_problem_is_not_trusted_with_an_unknown_stage_or_with_tasks_beyond_the_limits)
{
    for (int hint = 0; hint <= 30; hint += 30) {
        JOB(FOUR_TASKS);
        JOB(.id = 2, .task = -1, .dependency = "e1", .state = SX_JOB_WAITING, .manageable = true,
            .key = {.kind = 2, .hint = hint});
        plan_first();
        assert_int_equal(cycle.input.trusted, hint > 0);
        assert_int_equal(STARTS(SLOW), hint > 0 ? 0 : 2);
        next_cycle();
    }
    JOB(.id = 1, ARRAY("0-5999"), READY);
    plan_first();
    assert_int_equal(cycle.input.stages[0].deferred, 1000);
    assert_false(cycle.input.trusted);
}

CYCLE_TEST(a_warm_start_gives_each_task_its_node_in_the_last_plan)
{
    struct sx_warm_start last = {0}, newer = {0};

    JOB(.id = 1, ARRAY("0-1"), .node_mask = FAST_POWERED_DOWN, READY);
    plan_first();
    require(sx_warm_start_add(&newer, &cycle.input, &cycle.timed, 1000) == 0);
    sx_warm_start_replace(&last, &newer);
    next_cycle();
    JOB(.id = 1, ARRAY("1-2"), READY);
    plan_first();

    struct sx_plan_hint *hints = sx_warm_start_hints(&last, &cycle.input, 2);

    require(hints && cycle.input.refs[0].task == 1 && cycle.input.refs[1].task == 2);
    assert_true(hints[0].node == SLOW && hints[0].start == 1000);
    assert_int_equal(hints[1].node, SX_NOWHERE);
    free(hints);
    sx_warm_start_clear(&last);
}
