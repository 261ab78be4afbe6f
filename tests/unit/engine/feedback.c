#include "fixture.h"

#include "engine/feedback.h"

TEST(an_array_is_not_diagnosed_while_a_task_may_still_run)
{
    struct engine_fixture *fixture = fixture_create((struct sx_engine_options){0});
    struct sx_job *job = fixture_add_array(fixture, 7, "0-3", "");

    fixture_cycle(fixture);
    assert_true(sx_engine_expects_runs(fixture->engine, 7));
    assert_false(sx_engine_expects_runs(fixture->engine, 8));
    job->state = SX_JOB_DEP_NEVER;
    fixture_cycle(fixture);
    assert_false(sx_engine_expects_runs(fixture->engine, 7));
    fixture_destroy(fixture);
}

TEST(a_slow_node_takes_the_blame_unless_the_other_tasks_did_nothing)
{
    struct engine_fixture *fixture = fixture_create((struct sx_engine_options){0});
    struct sx_model *model = sx_engine_model(fixture->engine);
    struct sx_run runs[8];

    for (int i = 0; i < SX_COUNT(runs); i++) {
        runs[i] = fixture_run(7, 1, "fast", i < 2 ? 200 : 100);
        runs[i].task = i;
        runs[i].node = i < 2 ? "n1" : "n2";
        runs[i].nodes = 1;
    }
    require(sx_engine_observe(fixture->engine, runs, SX_COUNT(runs), FIXTURE_NOW, NULL) == 8);

    double before = sx_model_node_slowdown(model, "n1", FIXTURE_NOW);

    assert_false(sx_engine_blame_node(fixture->engine, runs, 2, 0.5, 400, FIXTURE_NOW));
    assert_near(sx_model_node_slowdown(model, "n1", FIXTURE_NOW), before, 0);
    assert_true(sx_engine_blame_node(fixture->engine, runs, 2, 100, 2, FIXTURE_NOW));
    assert_true(before < 1.5 && sx_model_node_slowdown(model, "n1", FIXTURE_NOW) > 1.5);
    assert_near(runs[1].node_effect, log(2), 1e-12);
    fixture_destroy(fixture);
}
