#include "engine/active_jobs.h"
#include "engine/eta.h"
#include "engine/node_groups.h"
#include "engine/state.h"
#include "fixture.h"

/* A plain job that takes about so long, by its hint. A node of -1 leaves it pending. */
static struct sx_job *add_job(struct engine_fixture *fixture, int64_t id, int cpus, int hint_s,
                              int node)
{
    struct sx_job *job = fixture_add_array(fixture, id, "", "");

    job->task = -1;
    job->key = (struct sx_job_key){.kind = 100 + id, .hint = hint_s};
    job->in_pipeline = job->manageable = false;
    job->cpus = job->req_cpus = cpus;
    job->req_nodes = 1;
    job->limit = 100000;
    job->submitted = job->start = (int64_t)fixture->snapshot.now;
    job->state = node < 0 ? SX_JOB_READY : SX_JOB_RUNNING;
    job->node = SX_MAX(node, 0);
    return job;
}

static void cycle_after(struct engine_fixture *fixture, double seconds)
{
    fixture->snapshot.now += seconds;
    fixture_cycle(fixture);
}

static struct sx_job_eta eta_of(struct engine_fixture *fixture, const struct sx_job *job)
{
    struct sx_room room;

    require(sx_room_init(&room, fixture->engine) == 0);

    struct sx_job_eta eta = sx_job_eta_of(fixture->engine, &room, job);

    sx_room_clear(&room);
    return eta;
}

static double room_s(struct engine_fixture *fixture, const struct sx_job *job)
{
    struct sx_room room;

    fixture_cycle(fixture);
    require(sx_room_init(&room, fixture->engine) == 0);

    double seconds = sx_room_wait_s(&room, job);

    sx_room_clear(&room);
    return seconds;
}

TEST(room_is_found_node_by_node)
{
    struct engine_fixture *fixture = fixture_create((struct sx_engine_options){0});

    add_job(fixture, 1, 1, 1000, FAST_NODE);
    add_job(fixture, 2, 1, 3000, SLOW_NODE);

    struct sx_job *job = add_job(fixture, 3, 1, 10, -1);

    assert_near(room_s(fixture, job), 0, 0);
    job->cpus = 2;
    assert_near(room_s(fixture, job), 1000, 10);
    job->req_nodes = 2;
    assert_near(room_s(fixture, job), 0, 0);
    job->exclusive = true;
    assert_near(room_s(fixture, job), 3000, 30);
    *job = (struct sx_job){.id = 3,
                           .uid = FIXTURE_UID,
                           .task = -1,
                           .tasks = "",
                           .name = "",
                           .state = SX_JOB_READY,
                           .cpus = 1,
                           .limited = true,
                           .sched_nodes = "",
                           .dependency = ""};
    assert_near(room_s(fixture, job), 1000, 10);
    job->limited = false;
    job->node_mask = sx_strtab_add(&fixture->snapshot.node_masks, "r-");
    fixture->nodes[FAST_NODE].available_at = (int64_t)FIXTURE_NOW + 7000;
    assert_near(room_s(fixture, job), 7000, 0);
    job->node_mask = sx_strtab_add(&fixture->snapshot.node_masks, "--");
    assert_true(isinf(room_s(fixture, job)));
    assert_string_equal(eta_of(fixture, job).reason, "no node that it may use is up");
    fixture_destroy(fixture);
}

TEST(a_lone_job_starts_behind_the_queue_and_its_begin_time)
{
    struct engine_fixture *fixture = fixture_create((struct sx_engine_options){0});

    add_job(fixture, 1, 2, 1000, FAST_NODE);
    add_job(fixture, 2, 2, 1000, SLOW_NODE);
    add_job(fixture, 3, 4, 2000, -1)->req_nodes = 2;

    struct sx_job *job = add_job(fixture, 4, 1, 500, -1);

    fixture_cycle(fixture);

    struct sx_eta_times times = eta_of(fixture, job).times;

    assert_near(times.start_p50 - FIXTURE_NOW, 3000, 700);
    assert_near(times.end_p50 - times.start_p50, 500, 200);
    assert_true(times.start_p90 > times.start_p50 && times.end_p90 > times.start_p90);
    times = eta_of(fixture, &fixture->jobs[0]).times;
    assert_true(isnan(times.start_p50));
    assert_near(times.end_p50 - FIXTURE_NOW, 1000, 10);
    job->state = SX_JOB_WAITING;
    job->start = (int64_t)FIXTURE_NOW + 50000;
    fixture_cycle(fixture);
    assert_in_range(eta_of(fixture, job).times.start_p50 - FIXTURE_NOW, 50000, 55000);
    job->state = SX_JOB_HELD;
    fixture_cycle(fixture);
    assert_true(isnan(eta_of(fixture, job).times.end_p50));
    assert_string_equal(eta_of(fixture, job).reason, "it is held");
    fixture_destroy(fixture);
}

TEST(a_job_that_waits_beside_idle_nodes_is_not_said_to_start_at_once)
{
    struct engine_fixture *fixture = fixture_create((struct sx_engine_options){0});
    struct sx_job *job = add_job(fixture, 1, 1, 10, -1);

    fixture_cycle(fixture);
    assert_near(eta_of(fixture, job).times.start_p50, FIXTURE_NOW, 3);
    cycle_after(fixture, 3600);
    assert_near(eta_of(fixture, job).times.start_p50 - fixture->snapshot.now, 3600, 200);
    fixture_destroy(fixture);
}

TEST(a_lone_job_of_a_steady_kind_ends_by_the_speed_of_its_node)
{
    struct engine_fixture *fixture = fixture_create((struct sx_engine_options){0});

    fixture_train(fixture, 1, 100);
    for (int node = FAST_NODE; node <= SLOW_NODE; node++)
        add_job(fixture, 1 + node, 1, 0, node)->key.kind = 1;
    fixture_cycle(fixture);
    assert_near(eta_of(fixture, &fixture->jobs[FAST_NODE]).times.end_p50 - FIXTURE_NOW, 100, 15);
    assert_near(eta_of(fixture, &fixture->jobs[SLOW_NODE]).times.end_p50 - FIXTURE_NOW, 400, 60);
    fixture_destroy(fixture);
}

/* Starts the job now, and returns the eligible time of its run. */
static double run_job(struct engine_fixture *fixture, struct sx_job *job)
{
    struct sx_run run = fixture_run(job->id, job->key.kind, "fast", 1);

    job->state = SX_JOB_RUNNING;
    job->start = (int64_t)fixture->snapshot.now;
    cycle_after(fixture, 1);
    run.task = job->task;
    run.start = (double)job->start;
    run.end = fixture->snapshot.now;
    require(sx_engine_observe(fixture->engine, &run, 1, run.end, NULL) == 1);
    fixture->snapshot.job_count = 0;
    return run.eligible;
}

TEST(only_the_wait_for_nodes_is_learned_and_stored)
{
    struct engine_fixture *fixture = fixture_create((struct sx_engine_options){0});
    struct sx_job *job = add_job(fixture, 1, 1, 10, -1);

    job->state = SX_JOB_HELD;
    fixture_cycle(fixture);
    job->state = SX_JOB_READY;
    cycle_after(fixture, 500);
    cycle_after(fixture, 100);
    assert_near(run_job(fixture, job), FIXTURE_NOW + 500, 0);

    /* No snapshot has this one pending. */
    job = add_job(fixture, 2, 1, 10, -1);
    assert_near(run_job(fixture, job), (double)job->submitted, 0);
    assert_int_equal(sx_wait_model_count(fixture->engine->waits.model), 2);

    /* Sextant may hold this one itself. */
    job = add_job(fixture, 3, 1, 10, -1);
    job->task = 0;
    job->in_pipeline = job->manageable = true;
    cycle_after(fixture, 100);
    assert_near(run_job(fixture, job), 0, 0);
    assert_int_equal(sx_wait_model_count(fixture->engine->waits.model), 2);
    fixture_destroy(fixture);
}

/* Each waited for half an hour beside idle nodes, after a day's wait for its begin time. */
static int each_slow_start(struct sx_store *store, sx_run_visitor *visit, void *context,
                           struct sx_error *err)
{
    (void)store, (void)err;
    for (int i = 0; i < 400; i++) {
        struct sx_run run = fixture_run(1000 + i, 1, "fast", 60);

        run.request = (struct sx_resources){.nodes = 1, .cpus = 1, .time_limit_s = 100000};
        run.start = FIXTURE_NOW - 2000.0 * (400 - i);
        run.eligible = run.start - 1800;
        run.submit = run.eligible - 86400;
        run.seen = run.end = run.start + 60;
        require(visit(&run, context) == 0);
    }
    return 400;
}

TEST(waits_are_learned_again_from_the_stored_runs)
{
    static const struct sx_storage storage = {.each_run = each_slow_start};
    struct engine_fixture *fixture =
        fixture_create((struct sx_engine_options){.storage = &storage});
    struct sx_job *job = add_job(fixture, 1, 1, 60, -1);

    require(sx_engine_load_history(fixture->engine, 0, NULL) == 0);
    assert_int_equal(sx_wait_model_count(fixture->engine->waits.model), 400);
    fixture_cycle(fixture);
    assert_near(eta_of(fixture, job).times.start_p50 - FIXTURE_NOW, 1800, 400);
    fixture_destroy(fixture);
}

TEST(a_partition_has_its_own_nodes_less_what_other_partitions_use)
{
    struct engine_fixture *fixture = fixture_create((struct sx_engine_options){0});

    fixture->nodes[FAST_NODE].type_id = "fast|2|0||short,long";
    fixture->nodes[SLOW_NODE].type_id = "slow|2|0||debug";
    add_job(fixture, 1, 2, 1000, FAST_NODE)->partition = "long";
    add_job(fixture, 2, 2, 10, -1)->partition = "short";
    add_job(fixture, 3, 2, 10, -1)->partition = "debug";
    fixture_cycle(fixture);
    assert_near(sx_engine_active_job(fixture->engine, 2, -1)->wait_p50_s, 1000, 300);
    assert_near(sx_engine_active_job(fixture->engine, 3, -1)->wait_p50_s, 0, 3);
    fixture_destroy(fixture);
}

TEST(a_node_group_waits_longer_where_jobs_have_waited_longer_than_played)
{
    static struct sx_node_groups groups;
    struct engine_fixture *fixture = fixture_create((struct sx_engine_options){0});
    struct sx_job_request request = sx_job_request_empty();

    fixture->nodes[FAST_NODE].type_id = "fast|2|0||main";
    fixture->nodes[SLOW_NODE].unavailable = true;
    for (int64_t id = 1; id < 200; id += 2) {
        add_job(fixture, id, 2, 1000, FAST_NODE)->partition = "main";
        add_job(fixture, id + 1, 2, 1000, -1)->partition = "main";
        fixture_cycle(fixture);
        fixture->snapshot.now += 3000;
        run_job(fixture, &fixture->jobs[1]);
        cycle_after(fixture, 100);
    }
    add_job(fixture, 999, 2, 1000, FAST_NODE)->partition = "main";
    fixture_cycle(fixture);
    require(sx_node_groups_update(&groups, fixture->engine, NULL) == 0);
    request.resources.cpus = 1;
    assert_near(sx_node_group_wait_s(&groups.items[0], &request) / groups.items[0].next_free_s, 2.6,
                0.4);
    fixture_destroy(fixture);
}

TEST(an_array_starts_when_a_lone_job_in_its_place_would)
{
    struct engine_fixture *fixture = fixture_create((struct sx_engine_options){0});
    struct sx_pipeline_lookup lookup;
    struct sx_eta eta;

    add_job(fixture, 1, 2, 1000, FAST_NODE);
    add_job(fixture, 2, 2, 1000, SLOW_NODE);
    fixture_add_array(fixture, 3, "0-7", "")->key.hint = 10;
    fixture_cycle(fixture);
    require(sx_pipeline_lookup_find(&lookup, fixture->engine, 3, FIXTURE_UID, NULL) == 0);
    require(sx_eta_prepare(&eta, fixture->engine, &lookup, NULL) == 0);
    require(sx_eta_forecast(&eta, NULL) == 0);
    assert_near(eta.stages[0].times.start_p50 - FIXTURE_NOW, 1000, 50);
    assert_true(eta.whole.waits && eta.whole.times.end_p50 > eta.stages[0].times.start_p50 + 15);
    sx_eta_clear(&eta);
    sx_pipeline_lookup_clear(&lookup);
    fixture_destroy(fixture);
}

TEST(an_array_that_sextant_cannot_place_runs_in_waves)
{
    struct engine_fixture *fixture = fixture_create((struct sx_engine_options){0});
    struct sx_job *job = add_job(fixture, 1, 4, 1000, -1);
    struct sx_pipeline_lookup lookup;
    struct sx_eta eta;

    job->req_nodes = 2;
    job->tasks = "0-4";
    fixture_cycle(fixture);
    require(sx_pipeline_lookup_find(&lookup, fixture->engine, 1, FIXTURE_UID, NULL) == 0);
    require(sx_eta_prepare(&eta, fixture->engine, &lookup, NULL) == 0);
    require(sx_eta_forecast(&eta, NULL) == 0);
    assert_in_range(eta.whole.times.end_p50 - FIXTURE_NOW, 4500, 7000);
    assert_in_range(eta.stages[0].times.start_p50 - FIXTURE_NOW, 0, 10);
    sx_eta_clear(&eta);
    sx_pipeline_lookup_clear(&lookup);
    fixture_destroy(fixture);
}
