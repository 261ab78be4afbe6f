#include "store/stages.h"

#include "fixture.h"
#include "store/runs.h"

static struct sx_stage_record add_stage(struct sx_store *store, int64_t id, int64_t uid)
{
    struct sx_stage_record stage = {.id = id,
                                    .pipeline = id,
                                    .uid = uid,
                                    .kind = 11,
                                    .submitted = 900,
                                    .name = "map",
                                    .inputs = 17,
                                    .first = 2,
                                    .seen = (double)id};

    require(sx_store_add_stage(store, &stage, NULL) >= 0);
    return stage;
}

static int append_id(const struct sx_stage_record *stage, void *digits)
{
    assert_string_equal(stage->name, "map");
    *(int64_t *)digits = 10 * *(int64_t *)digits + stage->id;
    return 0;
}

/* The ids of the stages of a job's pipeline, as the digits of one number. */
static int64_t stages_of(struct sx_store *store, int64_t job)
{
    int64_t digits = 0;

    require(sx_store_each_stage(store, job, append_id, &digits, NULL) >= 0);
    return digits;
}

STORE_TEST(stages_come_back_by_pipeline_and_owner)
{
    struct sx_run lone = store_run(9, -1, 1000);
    struct sx_stage_record read;

    for (int id = 1; id <= 3; id++)
        add_stage(*state, id, id < 3 ? 1000 : 7);
    require(sx_store_merge_pipelines(*state, 1000, 2, 1, NULL) == 1);
    require(sx_store_merge_pipelines(*state, 1000, 3, 1, NULL) == 0);
    require(sx_store_add_run(*state, &lone, NULL) == 1);
    require(sx_store_find_stage(*state, 2, &read));
    assert_true(read.id == 2 && read.pipeline == 1 && read.uid == 1000 && read.kind == 11);
    assert_true(read.submitted == 900 && read.inputs == 17 && read.first == 2);
    assert_int_equal(stages_of(*state, 2), 12);
    assert_int_equal(stages_of(*state, 3), 3);
    assert_int_equal(stages_of(*state, 9), 9);
    assert_int_equal(stages_of(*state, 8), 0);
}

static int check_task(const struct sx_task_interval *task, void *unused)
{
    (void)unused;
    assert_string_equal(task->node, "n1");
    assert_true(task->id == 1 && task->cpus == 2 && task->end - task->start == 60);
    return 0;
}

STORE_TEST(a_plan_goes_with_its_stage)
{
    struct sx_task_interval task = {.id = 1, .cpus = 2, .node = "n1", .start = 5, .end = 65};
    struct sx_stage_record stage = add_stage(*state, 1, 1000);

    require(sx_store_add_planned_task(*state, &task, NULL) >= 0);
    assert_int_equal(sx_store_each_task(*state, &stage, true, check_task, NULL, NULL), 1);
    add_stage(*state, 1, 1000);
    assert_int_equal(sx_store_each_task(*state, &stage, true, check_task, NULL, NULL), 0);
    add_stage(*state, 2, 1000);
    assert_int_equal(store_purge(*state, 1.5), 1);
    assert_int_equal(stages_of(*state, 1), 0);
    assert_int_equal(stages_of(*state, 2), 2);
}

STORE_TEST(a_tally_counts_each_task_by_its_last_run_since_the_submission)
{
    static const struct {
        int task;
        double start;
        enum sx_state state;
    } runs[] = {{0, 1000, SX_STATE_NODE_FAIL},
                {0, 2000, SX_STATE_COMPLETED},
                {1, 1000, SX_STATE_FAILED},
                {2, 1000, SX_STATE_REQUEUED},
                {3, 100, SX_STATE_COMPLETED}};
    struct sx_stage_record stage = add_stage(*state, 1, 1000);
    struct sx_store_stage_tally tally;

    for (int i = 0; i < SX_COUNT(runs); i++) {
        struct sx_run run = store_run(1, runs[i].task, runs[i].start);

        run.state = runs[i].state;
        require(sx_store_add_run(*state, &run, NULL) == 1);
    }
    require(sx_store_set_skew_cause(*state, 1, "node", NULL) == 1);
    require(sx_store_tally_stage(*state, &stage, &tally, NULL) >= 0);
    assert_true(tally.done == 1 && tally.failed == 1 && isnan(tally.score));
    assert_string_equal(tally.skew_cause, "node");
    assert_int_equal(sx_store_each_task(*state, &stage, false, check_task, NULL, NULL), 4);
}

/* A job of a workflow's run, which has completed. */
static void add_workflow_job(struct sx_store *store, int64_t id, int64_t pipeline, int64_t kind)
{
    struct sx_run run = store_run(id, -1, 1000);
    struct sx_stage_record stage = {.id = id,
                                    .pipeline = pipeline,
                                    .uid = run.uid,
                                    .kind = kind,
                                    .name = "map",
                                    .grouping = SX_GROUPING_RUN};

    require(sx_store_add_stage(store, &stage, NULL) >= 0);
    require(sx_store_add_run(store, &run, NULL) == 1);
}

static int append_kind(struct sx_run *run, void *digits)
{
    *(int64_t *)digits = 10 * *(int64_t *)digits + run->key.kind;
    return 0;
}

STORE_TEST(a_workflow_learns_from_its_owners_fullest_recent_run)
{
    struct sx_stage_record stage = {.pipeline = 6, .uid = 1000, .kind = 2};
    int64_t kinds = 0;

    for (int id = 1; id <= 3; id++)
        add_workflow_job(*state, id, 1, id);
    add_workflow_job(*state, 4, 4, 2); /* cut short */
    add_workflow_job(*state, 5, 5, 9); /* another workflow */
    add_workflow_job(*state, 6, 6, 2);
    assert_int_equal(sx_store_each_run_before(*state, &stage, append_kind, &kinds, NULL), 3);
    assert_int_equal(kinds, 123);
    stage.uid = 7;
    assert_int_equal(sx_store_each_run_before(*state, &stage, append_kind, &kinds, NULL), 0);
}
