#include "engine/eta.h"

#include "fixture.h"

/* Two tasks of 100 s side by side on the fast node, and then one more. */
static struct engine_fixture *create_pipeline(struct sx_engine_options options)
{
    struct engine_fixture *fixture = fixture_create(options);

    fixture_train(fixture, 1, 100);
    fixture_add_array(fixture, 1, "0-1", "");
    fixture_add_array(fixture, 2, "5", "e1");
    return fixture;
}

/* Destroys the fixture before the forecast, which must not need it. */
static struct sx_eta forecast(struct engine_fixture *fixture, int64_t job)
{
    struct sx_pipeline_lookup lookup;
    struct sx_eta eta;

    fixture_cycle(fixture);
    require(sx_pipeline_lookup_find(&lookup, fixture->engine, job, FIXTURE_UID, NULL) == 0);
    require(lookup.id == 1 && lookup.stage_count == 2);
    require(sx_eta_prepare(&eta, fixture->engine, &lookup, NULL) == 0);
    sx_pipeline_lookup_clear(&lookup);
    fixture_destroy(fixture);
    require(sx_eta_forecast(&eta, NULL) == 0);
    return eta;
}

TEST(a_pipeline_ends_after_its_critical_path)
{
    struct sx_eta eta = forecast(create_pipeline((struct sx_engine_options){0}), 2);

    assert_true(!eta.whole.reason && !eta.ended);
    assert_near(eta.whole.times.end_p50 - FIXTURE_NOW, 200, 15);
    assert_true(eta.whole.times.end_p90 > eta.whole.times.end_p50);
    assert_int_equal(eta.stages[0].counts.planned, 2);
    assert_int_equal(eta.stages[0].basis, SX_ETA_HISTORY);
    assert_near(eta.stages[0].times.start_p90 - FIXTURE_NOW, 0, 1);
    assert_near(eta.stages[1].times.start_p50 - FIXTURE_NOW, 100, 10);
    require(eta.path_length == 2);
    assert_true(eta.critical_path[0].id == 1 && eta.critical_path[1].task == 5);
    sx_eta_clear(&eta);
}

TEST(a_hold_makes_the_end_unknown_and_a_stage_with_no_basis_does_not)
{
    static const struct {
        int state, hint;
        enum sx_eta_basis basis;
        bool predictable;
    } cases[] = {{SX_JOB_WAITING, 30, SX_ETA_HINT, true},
                 {SX_JOB_WAITING, 0, SX_ETA_NO_BASIS, true},
                 {SX_JOB_HELD, 30, SX_ETA_INACTIVE, false}};

    for (int i = 0; i < SX_COUNT(cases); i++) {
        struct engine_fixture *fixture = create_pipeline((struct sx_engine_options){0});

        fixture->jobs[1].key = (struct sx_job_key){.kind = 2, .hint = cases[i].hint};
        fixture->jobs[1].state = cases[i].state;

        struct sx_eta eta = forecast(fixture, 1);

        assert_int_equal(eta.stages[1].basis, cases[i].basis);
        assert_int_equal(!eta.whole.reason, cases[i].predictable);
        assert_int_equal(!isnan(eta.whole.times.end_p50), cases[i].predictable);
        assert_false(eta.ended);
        assert_near(eta.stages[0].times.end_p50 - FIXTURE_NOW, 100, 10);
        sx_eta_clear(&eta);
    }
}

static int each_of_two_stages(struct sx_store *store, int64_t id, sx_stage_record_visitor *visit,
                              void *context, struct sx_error *err)
{
    struct sx_stage_record stage = {.pipeline = 1, .uid = FIXTURE_UID, .name = "work"};

    (void)store, (void)id, (void)err;
    for (stage.id = 1; stage.id <= 2; stage.id++)
        require(visit(&stage, context) == 0);
    return 2;
}

TEST(stages_that_have_ended_come_from_storage)
{
    static const struct sx_storage storage = {.each_stage = each_of_two_stages};

    for (int left = 0; left <= 1; left++) {
        struct engine_fixture *fixture =
            create_pipeline((struct sx_engine_options){.storage = &storage});

        fixture_cycle(fixture);
        fixture->snapshot.job_count = 0;
        if (left)
            fixture_add_array(fixture, 2, "5", "");

        struct sx_eta eta = forecast(fixture, 1);

        assert_int_equal(eta.ended, !left);
        assert_int_equal(eta.stages[0].basis, SX_ETA_INACTIVE);
        assert_int_equal(eta.stages[1].counts.planned, left);
        if (left)
            assert_near(eta.whole.times.end_p50 - FIXTURE_NOW, 100, 10);
        sx_eta_clear(&eta);
    }
}

TEST(a_lookup_shows_a_job_to_its_owner_and_admins_only)
{
    static const struct {
        int64_t job, owner;
        int omitted_count, error;
    } cases[] = {{1, FIXTURE_UID, 0, 0},
                 {1, SX_ANY_OWNER, 0, 0},
                 {1, FIXTURE_UID + 1, 0, ENOENT},
                 {9, SX_ANY_OWNER, 0, ENOENT},
                 {1, FIXTURE_UID, 1, E2BIG}};
    struct engine_fixture *fixture = create_pipeline((struct sx_engine_options){0});
    int64_t omitted = FIXTURE_UID;
    struct sx_pipeline_lookup lookup;

    fixture->snapshot.omitted = &omitted;
    for (int i = 0; i < SX_COUNT(cases); i++) {
        fixture->snapshot.omitted_count = cases[i].omitted_count;
        fixture_cycle(fixture);

        int rc =
            sx_pipeline_lookup_find(&lookup, fixture->engine, cases[i].job, cases[i].owner, NULL);

        assert_int_equal(rc < 0 ? errno : 0, cases[i].error);
        sx_pipeline_lookup_clear(&lookup);
    }
    fixture_destroy(fixture);
}

TEST(a_singleton_waits_for_its_users_earlier_jobs_of_its_name)
{
    struct engine_fixture *fixture = fixture_create((struct sx_engine_options){0});

    fixture_train(fixture, 1, 100);
    fixture_add_array(fixture, 1, "0-1", "")->name = "nightly";
    fixture_add_array(fixture, 2, "0-1", "s0_0")->name = "nightly";
    fixture_add_array(fixture, 3, "0", "s0")->name = "other";
    fixture_add_array(fixture, 4, "0", "s0")->name = "nightly";
    fixture->jobs[3].uid++;
    fixture->jobs[2].state = fixture->jobs[3].state = SX_JOB_HELD;

    struct sx_eta eta = forecast(fixture, 2);

    /* The singleton's two tasks run one after the other. */
    assert_null(eta.whole.reason);
    assert_near(eta.whole.times.end_p50 - FIXTURE_NOW, 300, 25);
    sx_eta_clear(&eta);
}
