#include "sim/savings_tracker.h"

#include "test.h"

/* Two tasks that take 100 s on the node "f" and 400 s on "s". Each node has one CPU, so stock Slurm
 * needs 400 s, and a plan that waits for "f" needs 200 s. */

#define SUBMITTED 1e6

static struct tracked_cluster {
    struct sx_engine *engine;
    struct sx_savings_tracker *tracker;
    struct sx_node nodes[2];
    struct sx_job jobs[2];
    struct sx_snapshot snapshot;
    struct sx_run runs[2]; /* by task; of id 0 until it is reported */
} cluster;

static double stopped_timer(void)
{
    return 0;
}

static int find_run(struct sx_store *store, const struct sx_run *wanted, sx_run_visitor *visit,
                    void *context, struct sx_error *err)
{
    struct sx_run *run = &cluster.runs[wanted->task];

    (void)store, (void)err;
    return run->id == wanted->id && visit(run, context) == 0;
}

static struct sx_run run_on(int node, int64_t id, int task, double start)
{
    return (struct sx_run){.id = id,
                           .task = task,
                           .key = {.kind = 1, .exact_hash = 1},
                           .node = cluster.nodes[node].name,
                           .type = cluster.nodes[node].type_id,
                           .state = SX_STATE_COMPLETED,
                           .start = start,
                           .end = start + (node ? 400 : 100),
                           .seconds = node ? 400 : 100};
}

static void cycle_at(double elapsed_s, int job_count)
{
    struct sx_placements placements;

    cluster.snapshot.now = SUBMITTED + elapsed_s;
    cluster.snapshot.job_count = job_count;
    require(sx_engine_cycle(cluster.engine, &cluster.snapshot, &placements, NULL) == 0);
    sx_savings_tracker_update(cluster.tracker, &placements);
    sx_placements_clear(&placements);
}

static int set_up(void **state)
{
    (void)state;
    cluster = (struct tracked_cluster){
        .engine = sx_engine_create(&(struct sx_engine_options){0}),
        .nodes = {{.name = "f", .type_id = "fast", .cpus = 1},
                  {.name = "s", .type_id = "slow", .cpus = 1}},
        .jobs = {{.id = 1,
                  .task = -1,
                  .tasks = "0-1",
                  .name = "work",
                  .key = {.kind = 1, .exact_hash = 1},
                  .state = SX_JOB_READY,
                  .manageable = true,
                  .in_pipeline = true,
                  .cpus = 1,
                  .sched_nodes = "",
                  .dependency = ""}},
        .snapshot = {.nodes = cluster.nodes, .node_count = 2, .jobs = cluster.jobs}};
    cluster.tracker = sx_savings_tracker_create(cluster.engine, stopped_timer, find_run, NULL);
    require(cluster.engine && cluster.tracker);
    require(sx_strtab_add(&cluster.snapshot.node_masks, "yy") == 0);
    for (int i = 0; i < 40; i++) {
        struct sx_run run = run_on(i % 2, 100 + i, -1, 1 + i);

        require(sx_engine_observe(cluster.engine, &run, 1, SUBMITTED, NULL) == 1);
    }
    return 0;
}

static int tear_down(void **state)
{
    (void)state;
    sx_savings_tracker_destroy(cluster.tracker);
    sx_engine_destroy(cluster.engine);
    sx_strtab_clear(&cluster.snapshot.node_masks);
    return 0;
}

#define TRACKER_TEST(name) TEST_WITH(name, set_up, tear_down)

static void report_runs(int second_node)
{
    cluster.runs[0] = run_on(0, 1, 0, SUBMITTED);
    cluster.runs[1] = run_on(second_node, 1, 1, SUBMITTED + (second_node ? 0 : 100));
}

static struct sx_gain take_gain(void)
{
    struct sx_tracked_pipeline *ended = sx_savings_tracker_take_ended(cluster.tracker);
    struct sx_gain gain;

    require(ended && sx_savings_tracker_evaluate(ended, &gain));
    assert_int_equal(gain.pipeline, 1);
    assert_null(sx_savings_tracker_take_ended(cluster.tracker));
    return gain;
}

TRACKER_TEST(a_gain_is_known_once_the_pipeline_has_ended_and_its_runs_are_in)
{
    cycle_at(0, 1);
    assert_null(sx_savings_tracker_take_ended(cluster.tracker));
    cycle_at(199, 1);
    cycle_at(200, 0);
    assert_null(sx_savings_tracker_take_ended(cluster.tracker));
    report_runs(0);

    struct sx_gain gain = take_gain();

    assert_false(gain.shadow);
    assert_near(gain.stock_s, 400, 20);
    assert_near(gain.saved_s, 200, 20);
}

TRACKER_TEST(runs_that_come_too_late_give_no_gain)
{
    cycle_at(0, 1);
    cycle_at(200, 0);
    cycle_at(300, 0);
    assert_null(sx_savings_tracker_take_ended(cluster.tracker));
    report_runs(0);
    assert_null(sx_savings_tracker_take_ended(cluster.tracker));
}

TRACKER_TEST(an_engine_that_does_not_act_reports_what_its_plan_would_have_gained)
{
    sx_engine_set_paused(cluster.engine, true);
    cycle_at(0, 1);
    cycle_at(400, 0);
    report_runs(1);

    struct sx_gain gain = take_gain();

    assert_true(gain.shadow);
    assert_near(gain.saved_s, 200, 20);
}

TRACKER_TEST(a_pause_in_mid_pipeline_gives_no_gain)
{
    cycle_at(0, 1);
    sx_engine_set_paused(cluster.engine, true);
    cycle_at(200, 0);
    report_runs(0);
    assert_null(sx_savings_tracker_take_ended(cluster.tracker));
}

TRACKER_TEST(the_gain_is_unknown_if_another_job_took_a_node_first)
{
    sx_engine_set_paused(cluster.engine, true);
    cycle_at(0, 1);
    cluster.jobs[1] = (struct sx_job){.id = 2,
                                      .uid = 7,
                                      .task = -1,
                                      .tasks = "",
                                      .state = SX_JOB_RUNNING,
                                      .cpus = 1,
                                      .start = (int64_t)SUBMITTED + 1,
                                      .sched_nodes = "",
                                      .dependency = ""};
    cycle_at(2, 2);
    cycle_at(400, 0);
    report_runs(1);
    assert_true(isnan(take_gain().saved_s));
}
