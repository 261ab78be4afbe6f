#include "fixture.h"

CYCLE_TEST(a_slow_node_stays_idle_when_waiting_is_quicker)
{
    JOB(.id = 1, ARRAY("0-2,7"), READY);
    plan_first();
    assert_int_equal(STARTS(FAST), 2);
    assert_int_equal(STARTS(SLOW), 0);
    assert_int_equal(count_placements(SX_PLACEMENT_QUEUE, FAST), 1);
    assert_near(cycle.timed.makespan, 200, 5);
}

CYCLE_TEST(another_job_is_waited_for_only_if_its_limit_ends_it_soon_and_no_queue_is_ahead)
{
    static const struct {
        int limit, hint, queued, starts_on_slow;
    } cases[] = {{60, 0, 0, 0}, {36000, 0, 0, 1}, {0, 60, 0, 1}, {60, 0, 1, 1}};

    for (int i = 0; i < SX_COUNT(cases); i++) {
        JOB(.id = 1, READY);
        JOB(OTHER(2), .cpus = 2, .start = 950, .limit = cases[i].limit, .key.hint = cases[i].hint);
        if (cases[i].queued)
            JOB(OTHER(3), .tasks = "0-99", .priority = 9, READY);
        plan_first();
        if (STARTS(SLOW) != cases[i].starts_on_slow)
            fail_msg("case %d: %d tasks start on the slow node", i, STARTS(SLOW));
        assert_int_equal(count_placements(SX_PLACEMENT_QUEUE, FAST), !cases[i].starts_on_slow);
        if (!cases[i].starts_on_slow)
            assert_near(cycle.timed.makespan, 110, 5);
        next_cycle();
    }
}

CYCLE_TEST(a_long_reservation_is_not_waited_for)
{
    JOB(.id = 1, .node_mask = FAST_RESERVED, READY);
    plan_first();
    assert_int_equal(STARTS(SLOW), 1);
}

CYCLE_TEST(a_wait_needs_nodes_that_nobody_else_can_take)
{
    static const struct {
        struct sx_job other;
        int reserved_at, power_down_at; /* of the slow node */
        bool waits;
    } cases[] = {
        {{.state = SX_JOB_HELD}, .waits = true},
        {{.state = SX_JOB_WAITING, .start = 90000}, .waits = true},
        {{.state = SX_JOB_WAITING, .dependency = "e77"}},
        {{.state = SX_JOB_READY, .priority = 1}},
        {{.state = SX_JOB_READY, .priority = 1, .expected_start = 1700}, .waits = true},
        {{.state = SX_JOB_READY, .priority = 9, .expected_start = 1700, .sched_nodes = "0-1"}},
        {{.state = SX_JOB_READY, .priority = 9, .expected_start = 5000, .sched_nodes = "0-1"},
         .waits = true},
        {{.state = SX_JOB_HELD}, .reserved_at = 1700},
        {{.state = SX_JOB_HELD}, .reserved_at = 5000, .waits = true},
        {{.state = SX_JOB_HELD}, .power_down_at = 1100},
    };

    for (int i = 0; i < SX_COUNT(cases); i++) {
        struct sx_job other = cases[i].other;

        other.id = 9;
        other.cpus = 2;
        cycle.nodes[SLOW].reserved_at = cases[i].reserved_at;
        cycle.nodes[SLOW].power_down_at = cases[i].power_down_at;
        JOB(FOUR_TASKS);
        add_job(other);
        plan_first();
        if (STARTS(SLOW) != (cases[i].waits ? 0 : 2))
            fail_msg("case %d: %d tasks start on the slow node", i, STARTS(SLOW));
        assert_int_equal(cycle.placements.jobs[0].waits, cases[i].waits);
        next_cycle();
    }
}

CYCLE_TEST(a_wait_ends_when_nothing_has_ended_in_time)
{
    for (; cycle.snapshot.now < 2000; cycle.snapshot.now += 5) {
        JOB(.id = 1, .task = 0, .start = 1000, TASK);
        JOB(.id = 1, .task = 1, .start = 1000, TASK);
        JOB(.id = 1, ARRAY("2-3"), READY);
        plan_first();
        if (STARTS(SLOW) > 0)
            break;
        next_cycle();
    }
    assert_in_range(cycle.snapshot.now - 1000, 100, 0.5 * 400 + 5);
}

/* Three fast nodes run other jobs, and a queued job wants any slot. */
CYCLE_TEST(a_slot_is_left_to_another_only_while_others_are_about_to_come_free)
{
    static const struct {
        int kind, start, priority, starts_on_slow;
    } cases[] = {
        {1, 950, 1, 0},
        {2, 950, 1, 1}, /* they have no history */
        {1, 880, 1, 1}, /* they are late */
        {1, 950, 9, 1}, /* the queued job is ahead */
    };

    cycle.snapshot.node_count = 4;
    for (int n = 0; n < 4; n++)
        cycle.nodes[n] =
            (struct sx_node){.name = "", .type_id = n < 3 ? "fast" : "slow", .cpus = 1};
    for (int i = 0; i < SX_COUNT(cases); i++) {
        JOB(.id = 1, .limit = 600, READY);
        JOB(OTHER(9), .cpus = 2, .state = SX_JOB_READY, .limit = 1, .priority = cases[i].priority);
        for (int n = 0; n < 3; n++)
            JOB(.id = 20 + n, .task = -1, .cpus = 1, .node = n, .start = cases[i].start,
                .key = {.kind = cases[i].kind, .exact_hash = 1});
        plan_first();
        if (STARTS(3) != cases[i].starts_on_slow)
            fail_msg("case %d: %d tasks start on the slow node", i, STARTS(3));
        next_cycle();
    }
}
