#include "fixture.h"

#include <stdio.h>

CYCLE_TEST(a_throttle_limits_the_starts)
{
    JOB(.id = 1, .task = 0, .start = 999, .node = SLOW, TASK);
    JOB(.id = 1, ARRAY("1-9"), .throttle = 2, READY);
    plan_first();
    assert_int_equal(STARTS(FAST) + STARTS(SLOW), 1);
}

CYCLE_TEST(a_full_cluster_holds_nothing_and_names_standbys)
{
    JOB(.id = 1, ARRAY("0-9"), READY);
    JOB(OTHER(2), .cpus = 2, .start = 950);
    JOB(OTHER(2), .cpus = 2, .start = 950, .node = SLOW, .secondary_node = true);
    JOB(OTHER(3), .priority = 1, READY);
    plan_first();
    require(cycle.placements.job_count == 1);
    assert_true(cycle.placements.jobs[0].unheld && cycle.placements.jobs[0].standby_overflow);
    assert_int_equal(count_placements(SX_PLACEMENT_STANDBY, FAST), SX_MAX_STANDBYS_PER_TYPE);
    assert_true(count_placements(SX_PLACEMENT_STANDBY, SLOW) > 0);
}

CYCLE_TEST(a_suspended_job_leaves_its_cpus)
{
    JOB(.id = 1, READY);
    JOB(OTHER(9), .cpus = 2, .start = 999, .suspended = true);
    plan_first();
    assert_int_equal(STARTS(FAST), 1);
}

CYCLE_TEST(a_node_that_is_powered_down_gets_no_placement)
{
    JOB(FOUR_TASKS, .node_mask = FAST_POWERED_DOWN);
    plan_first();
    assert_int_equal(STARTS(SLOW), 2);
    assert_int_equal(STARTS(FAST) + count_placements(SX_PLACEMENT_QUEUE, FAST), 0);
}

CYCLE_TEST(a_node_that_backfill_has_reserved_for_another_is_passed_over)
{
    JOB(FOUR_TASKS);
    JOB(OTHER(9), .cpus = 2, .state = SX_JOB_READY, .priority = 9, .expected_start = 1300,
        .sched_nodes = "0");
    plan_first();
    assert_int_equal(STARTS(FAST), 0);
    assert_int_equal(STARTS(SLOW), 2);
}

CYCLE_TEST(the_starts_that_a_limit_allows_go_to_the_best_node)
{
    JOB(.id = 1, ARRAY("0-99"), .limited = true, .headroom = 2, READY);
    plan_first();
    assert_int_equal(STARTS(FAST), 2);
    assert_int_equal(cycle.placements.count, 2);
}

CYCLE_TEST(an_order_that_people_gave_is_left_to_slurm)
{
    JOB(FOUR_TASKS);
    JOB(.id = 1, .task = 7, .precedence = 5, READY);
    plan_first();
    assert_int_equal(cycle.placements.job_count + cycle.placements.count, 0);
}

CYCLE_TEST(no_start_breaks_a_node_mask_a_limit_or_a_nodes_size)
{
    uint64_t seed = 11;
    int started = 0;

    for (int round = 0; round < 200; round++, next_cycle()) {
        int draw[8];
        char indexes[16];

        for (int i = 0; i < SX_COUNT(draw); i++)
            draw[i] = sx_random_below(&seed, 12);

        int mask = draw[0] % MASKS, headroom = draw[1], throttle = draw[2] % 4, busy = draw[3] % 2;

        snprintf(indexes, sizeof(indexes), "3-%d", 3 + draw[4]);
        JOB(.id = 1, ARRAY(indexes), .node_mask = mask, .limited = true, .headroom = headroom,
            .throttle = throttle, .limit = 600, READY);
        JOB(OTHER(8), .cpus = 1, .node = busy, .start = 990, .limit = 20L * draw[5]);
        JOB(OTHER(9), .cpus = 2, .state = SX_JOB_READY + draw[6] % 3, .priority = draw[7],
            .expected_start = 1000L * (draw[6] / 3));
        plan_first();

        int starts = STARTS(FAST) + STARTS(SLOW);

        assert_true(starts <= headroom && (throttle == 0 || starts <= throttle));
        for (int node = FAST; node <= SLOW; node++) {
            bool eligible = sx_eligibility_of(&cycle.snapshot, mask, node) == SX_ELIGIBLE_NOW;

            assert_true(STARTS(node) <= (eligible ? 2 - (node == busy) : 0));
        }
        for (int i = 0; throttle == 1 && i < cycle.placements.count; i++)
            assert_true(cycle.placements.items[i].action != SX_PLACEMENT_START ||
                        cycle.placements.items[i].task == 3);
        started += starts;
    }
    assert_true(started > 200);
}
