#include "fixture.h"

#define PLAIN .task = -1, .state = SX_JOB_READY, .manageable = true, .limit = 600
#define GROUP(how) .key.group = 9, .key.grouping = (how)
#define LOOP(number) .id = (number), PLAIN, KNOWN, GROUP(SX_GROUPING_LOOP)

CYCLE_TEST(a_loop_is_one_pipeline_without_the_jobs_that_came_with_it)
{
    JOB(.id = 1, PLAIN, KNOWN, GROUP(SX_GROUPING_FIRST));
    JOB(LOOP(2));
    JOB(LOOP(3));
    JOB(.id = 4, PLAIN, .key.kind = 2, GROUP(SX_GROUPING_FIRST));
    JOB(LOOP(5), .uid = 7);
    load_cluster();
    require(cycle.all.count == 3);
    assert_true(cycle.all.items[0].stage_count == 3 && cycle.all.items[0].manageable);
    assert_false(cycle.all.items[1].manageable || cycle.all.items[2].manageable);
}

CYCLE_TEST(a_loops_jobs_wait_for_the_fast_node)
{
    for (int id = 1; id <= 4; id++)
        JOB(LOOP(id), .cpus = 1);
    plan_first();
    assert_int_equal(cycle.placements.job_count, 4);
    assert_int_equal(STARTS(FAST), 2);
    assert_int_equal(STARTS(SLOW), 0);
}

CYCLE_TEST(a_loop_whose_jobs_run_one_at_a_time_is_left_to_slurm)
{
    for (int id = 1; id <= 4; id++)
        JOB(LOOP(id), .cpus = 2, .node_mask = FAST_ONLY);
    plan_first();
    assert_int_equal(cycle.placements.job_count, 0);
}

CYCLE_TEST(a_loop_with_another_job_in_its_midst_is_left_to_slurm)
{
    JOB(LOOP(1), .cpus = 1);
    JOB(OTHER(2), .cpus = 1, .state = SX_JOB_READY, .priority = 5);
    JOB(LOOP(3), .cpus = 1);
    plan_first();
    assert_int_equal(cycle.placements.job_count, 0);
}

CYCLE_TEST(a_loop_with_a_job_that_has_been_left_to_slurm_follows_it)
{
    JOB(.id = 1, .task = -1, .state = SX_JOB_READY, .priority = 5, KNOWN, GROUP(SX_GROUPING_LOOP));
    JOB(LOOP(2), .cpus = 1);
    plan_first();
    assert_int_equal(cycle.placements.job_count, 0);
}
