#include "engine/input_cache.h"
#include "fixture.h"

enum {
    TASKS = 16,
    DECOY = 3, /* the candidates' ids, the likelier first */
    READS = 5,
};

/* Sizes from 1 to 16 MB, in an order that depends on the salt. */
static double size_of(int salt, int task)
{
    return 1e6 * (1 + (task * (2 * salt + 1) + salt) % TASKS);
}

/* Two candidates for each task of an array or, given a task, for a plain job. */
static struct sx_job_key add_inputs(struct engine_fixture *fixture, int64_t key, int salt,
                                    int only_task)
{
    struct sx_input_size items[2][TASKS];
    struct sx_input_candidate candidates[2] = {{DECOY, .path = "/decoy"},
                                               {READS, .path = "/reads"}};

    for (int c = 0; c < 2; c++) {
        for (int t = 0; t < TASKS; t++)
            items[c][t] = (struct sx_input_size){
                t, size_of(salt + 3 * (c == 0), only_task < 0 ? t : only_task)};
        candidates[c].sizes =
            (struct sx_input_sizes){only_task >= 0, items[c], only_task < 0 ? TASKS : 1};
    }

    char *text = sx_input_set_encode(&(struct sx_input_set){.candidates = candidates, .count = 2});

    require(text &&
            sx_engine_add_input_sizes(fixture->engine, FIXTURE_UID, key, text, 0, NULL) == 0);
    free(text);
    return (struct sx_job_key){.kind = 1, .exact_hash = key, .inputs = key};
}

/* Each task takes 10 s for each MB that it has under the salt. */
static void run_tasks(struct engine_fixture *fixture, struct sx_job_key key, int salt,
                      int only_task)
{
    for (int t = SX_MAX(only_task, 0); t < (only_task < 0 ? TASKS : only_task + 1); t++) {
        struct sx_run run = fixture_run(key.inputs, 1, t % 2 ? "slow" : "fast",
                                        (t % 2 ? 3e-5 : 1e-5) * size_of(salt, t));

        run.key = key;
        run.task = only_task < 0 ? t : -1;
        require(sx_engine_observe(fixture->engine, &run, 1, FIXTURE_NOW, NULL) == 1);
    }
}

static double predict(struct engine_fixture *fixture, struct sx_job_key key, int task)
{
    struct sx_job job = {
        .id = key.inputs, .uid = FIXTURE_UID, .task = -1, .tasks = "", .name = "", .key = key};
    struct sx_estimate estimate;

    require(sx_engine_predict(fixture->engine, &job, task, "fast", &estimate) == 0);
    return exp(estimate.log.mean);
}

TEST(one_run_shows_which_candidate_predicts_the_time)
{
    struct engine_fixture *fixture = fixture_create((struct sx_engine_options){0});
    json_object *shown = json_object_new_array();

    run_tasks(fixture, add_inputs(fixture, 10, 1, -1), 1, -1);

    struct sx_job_key key = add_inputs(fixture, 11, 2, -1);

    for (int t = 0; t < TASKS; t++)
        assert_near(predict(fixture, key, t) / (1e-5 * size_of(2, t)), 1, 0.1);
    sx_engine_write_inputs(fixture->engine, FIXTURE_UID, 11, &key, shown);
    for (int c = 0; c < 2; c++)
        assert_int_equal(
            json_object_get_boolean(sx_json_get(json_object_array_get_idx(shown, c), "predicts")),
            c);
    json_object_put(shown);
    fixture_destroy(fixture);
}

TEST(sizes_that_say_nothing_are_not_used_and_nor_are_the_indexes_of_other_inputs)
{
    struct engine_fixture *fixture = fixture_create((struct sx_engine_options){0});
    struct sx_job_key old = add_inputs(fixture, 10, 1, -1), new = add_inputs(fixture, 11, 2, -1);

    run_tasks(fixture, old, 7, -1);
    for (int t = 1; t < TASKS; t++)
        assert_near(predict(fixture, new, t) / predict(fixture, new, 0), 1, 1e-9);

    /* On the same inputs, task 8 was the longest and task 7 the shortest. */
    struct sx_job_key again = add_inputs(fixture, 12, 1, -1);

    assert_true(predict(fixture, again, 8) > 2 * predict(fixture, again, 7));
    fixture_destroy(fixture);
}

TEST(a_plain_job_goes_by_its_size_only_once_runs_bear_that_out)
{
    struct engine_fixture *fixture = fixture_create((struct sx_engine_options){0});
    struct sx_job_key small = add_inputs(fixture, 30, 0, 1), large = add_inputs(fixture, 31, 0, 15);

    run_tasks(fixture, add_inputs(fixture, 10, 1, 0), 1, 0);
    assert_near(predict(fixture, large, -1) / predict(fixture, small, -1), 1, 1e-9);
    for (int t = 1; t < 8; t++)
        run_tasks(fixture, add_inputs(fixture, 10 + t, 1, t), 1, t);
    assert_near(predict(fixture, large, -1) / predict(fixture, small, -1), 8, 1);
    fixture_destroy(fixture);
}

/* The size of the reads that a job takes over, given the lines that job_submit adds. */
static double inherited(struct engine_fixture *fixture, int64_t uid, int64_t key, const char *lines,
                        int task)
{
    require(sx_engine_add_input_sizes(fixture->engine, uid, key, lines, 0, NULL) == 0);

    const struct sx_input_set *set = sx_engine_inputs(fixture->engine, uid, key);

    for (int i = 0; set && i < set->count; i++)
        if (set->candidates[i].inherited && !strcmp(set->candidates[i].path, "/reads"))
            return sx_input_sizes_find(&set->candidates[i].sizes, 0, task);
    return NAN;
}

TEST(later_stages_take_over_their_parents_sizes)
{
    struct engine_fixture *fixture = fixture_create((struct sx_engine_options){0});

    add_inputs(fixture, 1, 0, -1);
    add_inputs(fixture, 2, 0, 3);
    add_inputs(fixture, 3, 0, 5);
    assert_near(inherited(fixture, FIXTURE_UID, 4, "\nT0 8\nP1 0 1\n", 7), 8e6, 1e5);
    assert_near(inherited(fixture, FIXTURE_UID, 5, "\nT1 16\nP1 0 0\n", 7), 7e6, 1e5);
    assert_near(inherited(fixture, FIXTURE_UID, 6, "\nT1 16\nP5 1 0\n", 7), 7e6, 1e5);
    assert_near(inherited(fixture, FIXTURE_UID, 7, "\nT0 0\nP1 0 0\n", -1), 136e6, 2e6);
    assert_near(inherited(fixture, FIXTURE_UID, 8, "\nT0 0\nP2 0 0\nP3 0 0\n", -1), 10e6, 2e5);
    assert_true(isnan(inherited(fixture, FIXTURE_UID + 1, 9, "\nT0 0\nP2 0 0\n", -1)));
    fixture_destroy(fixture);
}

TEST(tasks_that_nothing_tells_apart_start_by_index_on_the_quickest_nodes_first)
{
    struct engine_fixture *fixture = fixture_create((struct sx_engine_options){.budget_s = 0.05});
    int starts = 0;

    fixture_train(fixture, 1, 100);
    fixture_add_array(fixture, 1, "0-21", "");
    fixture_cycle(fixture);
    for (int i = 0; i < fixture->placements.count; i++) {
        const struct sx_placement *placement = &fixture->placements.items[i];

        if (placement->action == SX_PLACEMENT_START) {
            assert_int_equal(placement->task / 2, placement->node);
            starts++;
        }
    }
    assert_int_equal(starts, 4);
    fixture_destroy(fixture);
}
