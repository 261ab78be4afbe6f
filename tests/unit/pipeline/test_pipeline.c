#include "test.h"

#include "proto/messages.h"

#include <stdio.h>

#include "common/array.h"
#include "common/random.h"
#include "pipeline/dispatch.h"
#include "sim/savings.h"

/* Two hosts of two CPUs, of which the second takes four times as long. */
#define HOSTS                                                                                      \
    "'access': ['yy', 'ry', 'zy', 'y-'], 'hosts': ["                                               \
    "{'name': 'f', 'type_id': 'fast', 'cpus': 2, 'available_at': 9000}, {'name': 's', 'type_id': " \
    "'slow', "                                                                                     \
    "'cpus': 2}]"
#define TASK                                                                                       \
    "'manageable': true, 'in_pipeline': true, 'cpus': 1, 'priority': 5, 'kind': 1, 'exact_hash': " \
    "1"
#define READY "'state': 1, " TASK
#define WAITING "'state': 2, " TASK
#define FOUR "{'id': 1, 'task': -1, 'tasks': '0-3', 'limit': 600, " READY "}"
#define OTHER "'id': 9, 'uid': 7, 'task': -1, 'cpus': 2"

static struct fixture {
    struct sx_snapshot snapshot;
    struct sx_pipelines all;
    struct sx_predictor predictor;
    struct sx_cluster cluster;
    struct sx_pipeline_problem input;
    struct sx_timed_schedule timed;
    struct sx_placements placements;
    struct sx_idle_waits last_waits, waits;
} fixture;

/* Plans the first pipeline among these jobs, whose kind 1 takes 100 s on the fast host. */
static void plan_at(double now, const char *hosts, const char *jobs)
{
    struct sx_plan_options options = {SX_ALGORITHM_HEFT, .threads = 1};
    char text[2048];

    fixture = (struct fixture){.predictor = {sx_model_create()}, .last_waits = fixture.waits};
    require(fixture.predictor.model);
    for (int i = 0; i < 80; i++) {
        struct sx_observation lesson = {
            {.kind = 1, .exact_hash = 1, .input_bytes = NAN},
            sx_model_type(fixture.predictor.model, i % 2 ? "slow" : "fast"),
            .value = i % 2 ? 400 : 100};

        sx_model_observe(fixture.predictor.model, &lesson);
    }
    snprintf(text, sizeof(text), "{'now': %f, %s, 'jobs': [%s]}", now, hosts, jobs);

    json_object *object = json_tokener_parse(text);

    require(object && sx_snapshot_read(&fixture.snapshot, object) == 0);
    json_object_put(object);
    require(sx_pipelines_find(&fixture.all, &fixture.snapshot) == 0);
    require(sx_cluster_init(&fixture.cluster, &fixture.all, &fixture.predictor) == 0);
    require(sx_pipeline_problem_build(&fixture.input, &fixture.cluster, 0,
                                      (struct sx_plan_limits){100000, 9, 99}, NULL) == 0);
    require(sx_timed_schedule_make(&fixture.timed, fixture.input.problem, &options, NULL) == 0);
    require(sx_dispatch(&fixture.cluster, 0, &fixture.input, &fixture.timed, &fixture.last_waits,
                        &fixture.waits, &fixture.placements) == 0);
}

static void plan(const char *jobs)
{
    plan_at(1000, HOSTS, jobs);
}

/* Keeps the waits, for the next round. */
static void end_round(void)
{
    free(fixture.last_waits.items);
    sx_placements_clear(&fixture.placements);
    sx_timed_schedule_clear(&fixture.timed);
    sx_pipeline_problem_clear(&fixture.input);
    sx_cluster_clear(&fixture.cluster);
    sx_pipelines_clear(&fixture.all);
    sx_snapshot_clear(&fixture.snapshot);
    sx_model_destroy(fixture.predictor.model);
    fixture = (struct fixture){.waits = fixture.waits};
}

static int tear_down(void **state)
{
    (void)state;
    end_round();
    free(fixture.waits.items);
    fixture = (struct fixture){0};
    return 0;
}

static int placements(int when, int host)
{
    int count = 0;

    for (int i = 0; i < fixture.placements.count; i++)
        count +=
            fixture.placements.items[i].action == when && fixture.placements.items[i].node == host;
    return count;
}

TEST_WITH(a_slow_host_stays_idle_when_waiting_is_quicker, NULL, tear_down)
{
    plan("{'id': 1, 'task': -1, 'tasks': '0-2,7', " READY "}");
    assert_int_equal(placements(SX_PLACEMENT_START, 0), 2);
    assert_int_equal(placements(SX_PLACEMENT_START, 1), 0);
    assert_int_equal(placements(SX_PLACEMENT_QUEUE, 0), 1);
    assert_near(fixture.timed.makespan, 200, 5);
}

TEST_WITH(an_array_that_waits_for_an_array_takes_few_edges, NULL, tear_down)
{
    plan("{'id': 1, 'task': -1, 'tasks': '0-999', " READY "},"
         "{'id': 2, 'task': -1, 'tasks': '0-999', 'dependency': 'e1', " WAITING "},"
         "{'id': 3, 'task': -1, 'tasks': '0-999', 'dependency': 'c2', " WAITING "}");
    assert_int_equal(fixture.all.count, 1);
    assert_true(fixture.input.problem->edge_count <= 5000);
    assert_int_equal(fixture.input.stages[2].planned, 1000);
}

TEST_WITH(a_throttle_limits_the_starts, NULL, tear_down)
{
    plan("{'id': 1, 'task': 0, 'state': 0, 'start': 999, 'node': 1, " TASK "},"
         "{'id': 1, 'task': -1, 'tasks': '1-9', 'throttle': 2, " READY "}");
    assert_int_equal(placements(SX_PLACEMENT_START, 0) + placements(SX_PLACEMENT_START, 1), 1);
}

TEST_WITH(a_job_that_ends_soon_is_waited_for, NULL, tear_down)
{
    plan("{'id': 1, 'task': 0, " READY "},"
         "{'id': 2, 'uid': 7, 'task': -1, 'cpus': 2, 'start': 950, 'limit': 60}");
    assert_int_equal(placements(SX_PLACEMENT_QUEUE, 0), 1);
    assert_near(fixture.timed.makespan, 110, 5);
}

TEST_WITH(a_job_that_ends_late_is_not, NULL, tear_down)
{
    plan("{'id': 1, 'task': 0, " READY "},"
         "{'id': 2, 'uid': 7, 'task': -1, 'cpus': 2, 'start': 950, 'limit': 36000}");
    assert_int_equal(placements(SX_PLACEMENT_START, 1), 1);
}

TEST_WITH(nor_is_a_host_that_a_queue_ahead_will_take, NULL, tear_down)
{
    plan("{'id': 1, 'task': 0, " READY "},"
         "{'id': 2, 'uid': 7, 'task': -1, 'cpus': 2, 'start': 950, 'limit': 60},"
         "{'id': 3, 'uid': 7, 'task': -1, 'tasks': '0-99', " READY ", 'priority': 9}");
    assert_int_equal(placements(SX_PLACEMENT_START, 1), 1);
}

TEST_WITH(nor_is_a_long_reservation, NULL, tear_down)
{
    plan("{'id': 1, 'task': 0, 'node_mask': 1, " READY "}");
    assert_int_equal(placements(SX_PLACEMENT_START, 1), 1);
}

TEST_WITH(a_full_cluster_holds_nothing_and_makes_offers, NULL, tear_down)
{
    plan("{'id': 1, 'task': -1, 'tasks': '0-9', " READY "},"
         "{'id': 2, 'uid': 7, 'task': -1, 'cpus': 2, 'start': 950},"
         "{'id': 2, 'uid': 7, 'task': -1, 'cpus': 2, 'start': 950, 'node': 1, 'secondary_node': "
         "true},"
         "{'id': 3, 'uid': 7, 'task': -1, " READY ", 'priority': 1}");
    require(fixture.placements.job_count == 1);
    assert_true(fixture.placements.jobs[0].unheld);
    assert_true(placements(SX_PLACEMENT_STANDBY, 0) > 0 && placements(SX_PLACEMENT_STANDBY, 1) > 0);
}

TEST_WITH(a_hold_keeps_its_descendants_out_of_the_plan, NULL, tear_down)
{
    plan("{'id': 1, 'task': 0, 'state': 3, " TASK "}, {'id': 1, 'task': 1, " READY "},"
         "{'id': 2, 'task': -1, 'tasks': '0-1', 'dependency': 'c1', " WAITING "},"
         "{'id': 3, 'task': -1, 'dependency': 'f1', " WAITING "},"
         "{'id': 4, 'uid': 7, 'task': -1, 'dependency': 'e1', " WAITING "}");
    assert_int_equal(fixture.all.count, 2);
    assert_int_equal(fixture.input.stages[1].blocked, 1);
    assert_int_equal(fixture.input.stages[1].planned, 1);
    assert_int_equal(fixture.input.stages[2].conditional, 1);
}

TEST_WITH(a_wait_needs_hosts_that_nobody_else_can_take, NULL, tear_down)
{
    static const struct {
        const char *hosts, *other;
        int started_on_slow;
    } cases[] = {
        {"", "'state': 3", 0},                      /* held */
        {"", "'state': 2, 'start': 90000", 0},      /* begins tomorrow */
        {"", "'state': 1, 'priority': 1", 2},       /* behind, and could start */
        {"", "'state': 2, 'dependency': 'e77'", 2}, /* could be ready at any time */
        {"", "'state': 1, 'priority': 1, 'expected_start': 1700", 0}, /* behind, and blocked */
        {"", "'state': 1, 'priority': 9, 'expected_start': 1700, 'sched_nodes': '0-1'",
         2}, /* a window closes */
        {"", "'state': 1, 'priority': 9, 'expected_start': 5000, 'sched_nodes': '0-1'", 0},
        {", 'reserved_at': 1700", "'state': 3", 2},
        {", 'reserved_at': 5000", "'state': 3", 0},
        {", 'power_down_at': 1100", "'state': 3", 2},
    };

    for (int i = 0; i < SX_COUNT(cases); i++) {
        char hosts[256], jobs[512];

        snprintf(hosts, sizeof(hosts),
                 "'access': ['yy'], 'hosts': [{'name': 'f', 'type_id': 'fast', 'cpus': 2}, "
                 "{'name': 's', 'type_id': 'slow', 'cpus': 2%s}]",
                 cases[i].hosts);
        snprintf(jobs, sizeof(jobs), FOUR ", {" OTHER ", %s}", cases[i].other);
        plan_at(1000, hosts, jobs);
        if (placements(SX_PLACEMENT_START, 1) != cases[i].started_on_slow)
            fail_msg("case %d: %d tasks start on the slow host", i,
                     placements(SX_PLACEMENT_START, 1));
        assert_int_equal(fixture.placements.jobs[0].waits, cases[i].started_on_slow == 0);
        end_round();
    }
}

TEST_WITH(a_wait_ends_when_nothing_has_ended_in_time, NULL, tear_down)
{
    const char *jobs = "{'id': 1, 'task': 0, 'state': 0, 'start': 1000, " TASK "},"
                       "{'id': 1, 'task': 1, 'state': 0, 'start': 1000, " TASK "},"
                       "{'id': 1, 'task': -1, 'tasks': '2-3', " READY "}";
    int now = 1000;

    for (plan(jobs); placements(SX_PLACEMENT_START, 1) == 0 && now < 2000;
         plan_at(now, HOSTS, jobs)) {
        end_round();
        now += 5;
    }
    assert_in_range(now - 1000, 100, 0.5 * 400 + 5);
}

/* Three fast hosts run another user's jobs of a known kind, and a job behind ours wants any slot.
 */
TEST_WITH(a_slot_is_left_to_another_only_while_others_are_about_to_come_free, NULL, tear_down)
{
    static const struct {
        int kind, start, priority, started_on_slow;
    } cases[] = {
        {1, 950, 1, 0},
        {2, 950, 1, 1}, /* they have no history */
        {1, 880, 1, 1}, /* they are late */
        {1, 950, 9, 1}, /* the other job is ahead */
    };

    for (int i = 0; i < SX_COUNT(cases); i++) {
        char jobs[1024];
        int used = snprintf(jobs, sizeof(jobs),
                            "{'id': 1, 'task': 0, 'limit': 600, " READY "},"
                            "{" OTHER ", 'state': 1, 'limit': 1, 'priority': %d}",
                            cases[i].priority);

        for (int host = 0; host < 3; host++)
            used += snprintf(jobs + used, sizeof(jobs) - used,
                             ",{'id': %d, 'task': -1, 'cpus': 1, 'node': %d, 'kind': %d, "
                             "'exact_hash': 1, 'start': %d}",
                             20 + host, host, cases[i].kind, cases[i].start);
        plan_at(1000,
                "'access': ['yyyy'], 'hosts': [{'name': 'a', 'type_id': 'fast', 'cpus': 1}, "
                "{'name': 'b', 'type_id': 'fast', 'cpus': 1}, {'name': 'c', 'type_id': 'fast', "
                "'cpus': 1},"
                "{'name': 's', 'type_id': 'slow', 'cpus': 1}]",
                jobs);
        if (placements(SX_PLACEMENT_START, 3) != cases[i].started_on_slow)
            fail_msg("case %d: %d tasks start on the slow host", i,
                     placements(SX_PLACEMENT_START, 3));
        end_round();
    }
}

TEST_WITH(a_job_with_no_limit_is_not_waited_for, NULL, tear_down)
{
    plan("{'id': 1, 'task': 0, " READY "}, {" OTHER ", 'start': 999, 'hint': 2}");
    assert_int_equal(placements(SX_PLACEMENT_START, 1), 1);
}

TEST_WITH(a_suspended_job_leaves_its_cpus, NULL, tear_down)
{
    plan("{'id': 1, 'task': 0, " READY "}, {" OTHER ", 'start': 999, 'suspended': true}");
    assert_int_equal(placements(SX_PLACEMENT_START, 0), 1);
}

TEST_WITH(a_host_that_is_asleep_gets_no_order, NULL, tear_down)
{
    plan("{'id': 1, 'task': -1, 'tasks': '0-3', 'node_mask': 2, " READY "}");
    assert_int_equal(placements(SX_PLACEMENT_START, 1), 2);
    assert_int_equal(placements(SX_PLACEMENT_START, 0) + placements(SX_PLACEMENT_QUEUE, 0), 0);
}

TEST_WITH(a_host_that_backfill_keeps_for_another_is_passed_over, NULL, tear_down)
{
    plan(FOUR ", {" OTHER
              ", 'state': 1, 'priority': 9, 'expected_start': 1300, 'sched_nodes': '0'}");
    assert_int_equal(placements(SX_PLACEMENT_START, 0), 0);
    assert_int_equal(placements(SX_PLACEMENT_START, 1), 2);
}

TEST_WITH(a_limits_allowance_goes_to_the_best_host, NULL, tear_down)
{
    plan("{'id': 1, 'task': -1, 'tasks': '0-99', 'limited': true, 'headroom': 2, " READY "}");
    assert_int_equal(placements(SX_PLACEMENT_START, 0), 2);
    assert_int_equal(fixture.placements.count, 2);
}

TEST_WITH(an_order_that_people_gave_is_left_to_slurm, NULL, tear_down)
{
    plan(FOUR ", {'id': 1, 'task': 7, 'precedence': 5, " READY "}");
    assert_int_equal(fixture.placements.job_count + fixture.placements.count, 0);
}

/* Whatever the queue, no order breaks a job's access, its limit, or a host's size. */
TEST_WITH(orders_are_always_within_what_is_free, NULL, tear_down)
{
    uint64_t seed = 11;
    int started = 0;

    for (int round = 0; round < 200; round++) {
        int draw[8];
        char jobs[1024];

        for (int i = 0; i < SX_COUNT(draw); i++)
            draw[i] = (int)(sx_random_next(&seed) % 12);

        int access = draw[0] % 4, headroom = draw[1], throttle = draw[2] % 4, busy = draw[3] % 2;

        snprintf(
            jobs, sizeof(jobs),
            "{'id': 1, 'task': -1, 'tasks': '3-%d', 'node_mask': %d, 'limited': true, "
            "'headroom': %d, 'throttle': %d, 'limit': 600, " READY "},"
            "{'id': 8, 'uid': 7, 'task': -1, 'cpus': 1, 'node': %d, 'start': 990, 'limit': %d},"
            "{" OTHER ", 'state': %d, 'priority': %d, 'expected_start': %d}",
            3 + draw[4], access, headroom, throttle, busy, 20 * draw[5], 1 + draw[6] % 3, draw[7],
            1000 * (draw[6] / 3));
        plan(jobs);

        int starts = placements(SX_PLACEMENT_START, 0) + placements(SX_PLACEMENT_START, 1);

        assert_true(starts <= headroom && (throttle == 0 || starts <= throttle));
        for (int host = 0; host < 2; host++)
            assert_true(
                placements(SX_PLACEMENT_START, host) <=
                (fixture.snapshot.node_masks.text[access][host] == 'y' ? 2 - (host == busy) : 0));
        for (int i = 0; throttle == 1 && i < fixture.placements.count; i++)
            assert_true(fixture.placements.items[i].action != SX_PLACEMENT_START ||
                        fixture.placements.items[i].task == 3);
        started += starts;
        end_round();
    }
    assert_true(started > 200);
}

/* Task i ran on the host that the script names, from starts[i] for seconds[i]. */
struct script {
    const char *nodes[4];
    double starts[4], seconds[4];
};

static bool run_of(void *context, int64_t id, int task, struct sx_savings_run *run)
{
    const struct script *script = context;

    (void)id;
    *run = (struct sx_savings_run){script->nodes[task], script->seconds[task],
                                   1000 + script->starts[task] + script->seconds[task]};
    return run->node != NULL;
}

TEST_WITH(savings_rest_on_what_really_happened, NULL, tear_down)
{
    static struct {
        struct script script;
        double saved;
    } cases[] = {
        {{{"f", "f", "f", "f"}, {0, 0, 100, 100}, {100, 100, 100, 100}}, 200}, /* as planned */
        {{{"f", "f", "f", "f"}, {0, 0, 10, 10}, {10, 10, 10, 10}}, 20},        /* all were short */
        {{{"f", "f", "f", "f"}, {0, 0, 900, 900}, {100, 100, 100, 100}}, -600},
        {{{"s", "s", "f", "f"}, {0, 0, 0, 0}, {400, 400, 800, 800}},
         0}, /* the fast host was slow */
        {{{"f", "f", "f", NULL}}, NAN},
    };

    for (int i = 0; i < SX_COUNT(cases); i++) {
        struct sx_savings_result times;

        plan(FOUR);

        struct sx_savings *savings = sx_savings_create(&fixture.input, 1000);

        require(savings);

        bool settled = sx_savings_evaluate(savings, run_of, &cases[i].script, &times);

        assert_int_equal(settled, !isnan(cases[i].saved));
        if (settled)
            assert_near(times.stock_s - times.real_s, cases[i].saved, 10);
        sx_savings_destroy(savings);
        end_round();
    }
}
