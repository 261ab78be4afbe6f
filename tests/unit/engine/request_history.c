#include "engine/request_history.h"
#include "engine/active_jobs.h"
#include "fixture.h"

#define HOUR_S 3600.0

static struct sx_request_history history;
static struct sx_job_request request;
static double now;

static int set_up(void **state)
{
    (void)state;
    now = 1e6;
    request = sx_job_request_empty();
    request.resources.cpus = 4;
    request.resources.time_limit_s = 24 * HOUR_S;
    return 0;
}

static int tear_down(void **state)
{
    (void)state;
    sx_request_history_clear(&history);
    return 0;
}

#define HISTORY_TEST(name) TEST_WITH(name, set_up, tear_down)

static void add_runs(int count, double gap_s, enum sx_state state, double seconds)
{
    for (int i = 0; i < count; i++) {
        struct sx_run run = fixture_run(i, 1, "fast", seconds);

        run.request = request.resources;
        run.input_bytes = request.input_bytes;
        run.key.form = request.form;
        run.state = state;
        run.submit = now += gap_s;
        run.end = now + seconds;
        require(sx_request_history_add(&history, &run) == 0);
    }
    now += seconds;
}

/* In hours, or -1 for no advice. */
static double advice(void)
{
    struct sx_like_requests like = sx_request_history_of(&history, FIXTURE_UID, 1);

    return fmax(sx_like_requests_time_limit(&like, &request) / HOUR_S, -1);
}

HISTORY_TEST(a_limit_falls_as_the_occasions_add_up)
{
    add_runs(5, HOUR_S, SX_STATE_COMPLETED, 60);
    assert_float_equal(advice(), -1, 0);
    add_runs(1, HOUR_S, SX_STATE_COMPLETED, 60);
    assert_float_equal(advice(), 12, 0);
    add_runs(6, HOUR_S, SX_STATE_COMPLETED, 60);
    assert_float_equal(advice(), 6, 0);
    add_runs(100, HOUR_S, SX_STATE_COMPLETED, 60);
    assert_float_equal(advice(), 2.5, 0);
    request.min_time_s = 5 * HOUR_S;
    assert_float_equal(advice(), 5, 0);
    request.resources.cpus = 2;
    assert_float_equal(advice(), -1, 0);
}

HISTORY_TEST(neither_a_burst_nor_crashes_lower_a_limit)
{
    add_runs(1000, 1, SX_STATE_COMPLETED, 60);
    add_runs(20, HOUR_S, SX_STATE_FAILED, 5);
    assert_float_equal(advice(), -1, 0);
}

HISTORY_TEST(the_longest_run_counts_however_it_ended_and_after_the_advice_is_taken)
{
    add_runs(1, HOUR_S, SX_STATE_CANCELLED, 3 * HOUR_S);
    add_runs(40, HOUR_S, SX_STATE_COMPLETED, 60);
    assert_float_equal(advice(), 9, 0);
    request.resources.time_limit_s = 9 * HOUR_S;
    add_runs(40, HOUR_S, SX_STATE_COMPLETED, 60);
    assert_float_equal(advice(), -1, 0);
}

HISTORY_TEST(a_larger_input_or_a_workflow_engines_job_keeps_its_limit)
{
    request.input_bytes = 1e6;
    add_runs(12, HOUR_S, SX_STATE_COMPLETED, 60);
    assert_float_equal(advice(), 6, 0);
    request.input_bytes = 2e6;
    assert_float_equal(advice(), -1, 0);
    request.input_bytes = 1e6;
    request.opaque = true;
    assert_float_equal(advice(), -1, 0);
}

HISTORY_TEST(a_timeout_doubles_the_limit_until_a_run_completes)
{
    add_runs(12, HOUR_S, SX_STATE_COMPLETED, 60);
    add_runs(1, HOUR_S, SX_STATE_TIMEOUT, 24 * HOUR_S);
    assert_float_equal(advice(), 48, 0);
    add_runs(12, HOUR_S, SX_STATE_COMPLETED, 60);
    assert_float_equal(advice(), -1, 0);
}

HISTORY_TEST(another_script_of_the_kind_keeps_its_limit)
{
    request.form = 7;
    add_runs(12, HOUR_S, SX_STATE_COMPLETED, 60);
    assert_float_equal(advice(), 6, 0);
    request.form = 8;
    assert_float_equal(advice(), -1, 0);
}

TEST(a_job_that_is_still_running_ends_the_advice_that_would_kill_it)
{
    struct engine_fixture *fixture = fixture_create((struct sx_engine_options){0});
    struct sx_job job = {
        .uid = FIXTURE_UID, .task = -1, .tasks = "", .key.kind = 1, .limit = 86400};

    for (job.id = 1; job.id <= 12; job.id++) {
        struct sx_run run = fixture_run(job.id, 1, "fast", 60);

        run.request.time_limit_s = 24 * HOUR_S;
        run.submit = (double)job.id * HOUR_S;
        require(sx_engine_observe(fixture->engine, &run, 1, FIXTURE_NOW, NULL) == 1);
    }

    const struct sx_active_job *active =
        sx_engine_job_submitted(fixture->engine, &job, FIXTURE_NOW);

    require(active);
    assert_float_equal(active->advised_time_s, 6 * HOUR_S, 0);
    sx_engine_job_started(fixture->engine, job.id++, -1, FIXTURE_NOW);
    require(active = sx_engine_job_submitted(fixture->engine, &job, FIXTURE_NOW + 7 * HOUR_S));
    assert_true(isnan(active->advised_time_s));
    fixture_destroy(fixture);
}
