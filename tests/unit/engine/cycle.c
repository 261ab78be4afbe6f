#include <stdio.h>

#include "fixture.h"

static int starts_on(const struct engine_fixture *fixture, int node)
{
    const struct sx_placements *all = &fixture->placements;
    int count = 0;

    for (int i = 0; i < all->count; i++)
        count += all->items[i].action == SX_PLACEMENT_START && all->items[i].node == node;
    return count;
}

TEST(tasks_wait_for_the_fast_node_only_once_it_is_known_to_be_fast)
{
    struct engine_fixture *fixture = fixture_create((struct sx_engine_options){0});

    fixture_add_array(fixture, 1, "0-3", "");
    fixture_cycle(fixture);
    assert_int_equal(starts_on(fixture, SLOW_NODE), 2);
    fixture_train(fixture, 1, 100);
    fixture_cycle(fixture);
    assert_int_equal(starts_on(fixture, FAST_NODE), 2);
    assert_int_equal(starts_on(fixture, SLOW_NODE), 0);
    fixture_destroy(fixture);
}

TEST(a_paused_or_shadow_engine_places_nothing)
{
    for (int mode = 0; mode < 4; mode++) {
        bool shadow = mode & 1, paused = mode & 2;
        struct engine_fixture *fixture =
            fixture_create((struct sx_engine_options){.shadow = shadow});

        sx_engine_set_paused(fixture->engine, paused);
        fixture_add_array(fixture, 1, "0-3", "");
        fixture_cycle(fixture);
        assert_int_equal(fixture->placements.observe_only, shadow || paused);
        assert_int_equal(fixture->placements.count + fixture->placements.job_count == 0,
                         shadow || paused);
        assert_int_equal(sx_engine_pipelines(fixture->engine)->count, 1);
        fixture_destroy(fixture);
    }
}

TEST(the_pipeline_of_higher_priority_gets_the_fast_node)
{
    struct engine_fixture *fixture = fixture_create((struct sx_engine_options){0});

    fixture_train(fixture, 1, 100);
    fixture_add_array(fixture, 1, "0-1", "")->priority = 5;
    fixture_add_array(fixture, 2, "0-1", "")->priority = 9;
    fixture_cycle(fixture);
    assert_int_equal(starts_on(fixture, FAST_NODE), 2);
    for (int i = 0; i < fixture->placements.count; i++) {
        const struct sx_placement *placement = &fixture->placements.items[i];

        if (placement->action == SX_PLACEMENT_START)
            assert_int_equal(placement->id, placement->node == FAST_NODE ? 2 : 1);
    }
    fixture_destroy(fixture);
}

TEST(a_pipeline_stays_one_after_slurm_forgets_its_dependencies)
{
    struct engine_fixture *fixture = fixture_create((struct sx_engine_options){0});

    fixture_add_array(fixture, 1, "0", "");
    fixture_add_array(fixture, 2, "0-1", "e1");
    fixture_add_array(fixture, 3, "0-1", "e1");
    fixture_cycle(fixture);
    fixture->snapshot.job_count = 0;
    fixture_add_array(fixture, 2, "0-1", "");
    fixture_add_array(fixture, 3, "0-1", "");
    fixture_add_array(fixture, 4, "0-1", "");
    fixture_cycle(fixture);
    assert_int_equal(sx_engine_pipelines(fixture->engine)->count, 2);
    assert_int_equal(fixture->jobs[0].pipeline_id, 1);
    assert_int_equal(fixture->jobs[1].pipeline_id, 1);
    assert_int_equal(fixture->jobs[2].pipeline_id, 4);
    fixture_destroy(fixture);
}

static double fake_timer(void)
{
    static double now;

    return now += 0.06;
}

TEST(a_cycle_plans_fewer_pipelines_when_it_is_throttled_or_late)
{
    const struct {
        bool throttled;
        double (*timer)(void);
        int pipelines;
    } cases[] = {{false, NULL, 12}, {true, NULL, 8}, {false, fake_timer, 3}};

    for (int i = 0; i < SX_COUNT(cases); i++) {
        struct engine_fixture *fixture = fixture_create((struct sx_engine_options){
            .algorithm = SX_ALGORITHM_HEFT, .steady_timer = cases[i].timer});

        for (int id = 1; id <= 12; id++)
            fixture_add_array(fixture, id, "0-1", "");
        fixture->snapshot.throttled = cases[i].throttled;
        fixture_cycle(fixture);
        assert_int_equal(sx_engine_stats(fixture->engine).pipelines, cases[i].pipelines);
        fixture_destroy(fixture);
    }
}

static int planned_tasks;

static int count_planned_task(struct sx_store *store, const struct sx_task_interval *task,
                              struct sx_error *err)
{
    (void)store, (void)err;
    assert_true(task->start >= FIXTURE_NOW && task->end > task->start + 90);
    return ++planned_tasks;
}

TEST(a_plan_is_stored_once_it_is_trusted_and_again_for_a_new_stage)
{
    static const struct sx_storage storage = {.add_planned_task = count_planned_task};
    struct engine_fixture *fixture =
        fixture_create((struct sx_engine_options){.storage = &storage});

    fixture_add_array(fixture, 1, "0-3", "");
    fixture_cycle(fixture);
    assert_int_equal(planned_tasks, 0);
    fixture_train(fixture, 1, 100);
    fixture_cycle(fixture);
    fixture_cycle(fixture);
    assert_int_equal(planned_tasks, 4);
    fixture_add_array(fixture, 2, "0", "e1");
    fixture_cycle(fixture);
    assert_int_equal(planned_tasks, 4 + 5);
    fixture_destroy(fixture);
}

static void draw_nodes(struct engine_fixture *fixture, uint64_t *random, int mask_count)
{
    static const char *const names[] = {"a", "b", "c", "d", "e", "f", "g", "h"};
    struct sx_snapshot *snapshot = &fixture->snapshot;

    snapshot->node_count = 3 + sx_random_below(random, SX_COUNT(names) - 2);
    for (int n = 0; n < snapshot->node_count; n++)
        fixture->nodes[n] =
            (struct sx_node){.name = names[n],
                             .type_id = sx_random_below(random, 2) ? "fast" : "slow",
                             .cpus = 2 + sx_random_below(random, 7),
                             .gpus = sx_random_below(random, 3),
                             .memory = 4 + sx_random_below(random, 8)};
    sx_strtab_clear(&snapshot->node_masks);
    while (snapshot->node_masks.count < mask_count) {
        char mask[FIXTURE_MAX_NODES] = {0};

        for (int n = 0; n < snapshot->node_count; n++)
            mask[n] = "yyyyyrz-"[sx_random_below(random, 8)];
        require(sx_strtab_add(&snapshot->node_masks, mask) >= 0);
    }
}

/* A cluster with some nodes partly taken, and pipelines of two users in the queue. */
static struct engine_fixture *draw_cluster(uint64_t seed)
{
    static const char *const arrays[] = {"0", "0-2", "1-6", "0-3,9-19"};
    static const char *const dependencies[] = {"", "", "", "e1", "c2", "e2 e3"};
    struct engine_fixture *fixture =
        fixture_create((struct sx_engine_options){.budget_s = 0.0005, .seed = seed});
    uint64_t random = sx_random_stream(seed, 0);

    draw_nodes(fixture, &random, 3);
    fixture_train(fixture, 1, 20 + sx_random_below(&random, 200));
    for (int id = 1; id <= 7; id++) {
        struct sx_job *job =
            fixture_add_array(fixture, id, arrays[sx_random_below(&random, SX_COUNT(arrays))],
                              dependencies[sx_random_below(&random, id > 3 ? 6 : 1)]);

        job->uid += id == 3;
        job->cpus = 1 + sx_random_below(&random, 3);
        job->gpus = sx_random_below(&random, 5) == 0;
        job->memory = sx_random_below(&random, 4);
        job->priority = sx_random_below(&random, 3);
        job->node_mask = sx_random_below(&random, 3);
    }
    for (int n = sx_random_below(&random, 2); n < fixture->snapshot.node_count; n += 2) {
        struct sx_job *job = fixture_add_array(fixture, 100 + n, "", "");

        job->state = SX_JOB_RUNNING;
        job->manageable = job->in_pipeline = false;
        job->node = n;
        job->cpus = 1 + sx_random_below(&random, fixture->nodes[n].cpus);
        job->start = (int64_t)FIXTURE_NOW - sx_random_below(&random, 100);
    }
    return fixture;
}

static void take_room(struct sx_node *node, const struct sx_job *job)
{
    assert_true((node->cpus -= job->cpus) >= 0);
    assert_true((node->gpus -= job->gpus) >= 0);
    assert_true((node->memory -= job->memory) >= 0);
}

/* Returns the number of starts. */
static int check_placements(const struct engine_fixture *fixture)
{
    const struct sx_snapshot *snapshot = &fixture->snapshot;
    const struct sx_placements *all = &fixture->placements;
    struct sx_node room[FIXTURE_MAX_NODES];
    int starts = 0;

    memcpy(room, fixture->nodes, sizeof(room));
    for (int j = 0; j < snapshot->job_count; j++)
        if (snapshot->jobs[j].state == SX_JOB_RUNNING)
            take_room(&room[snapshot->jobs[j].node], &snapshot->jobs[j]);
    for (int i = 0; i < all->count; i++) {
        const struct sx_placement *placement = &all->items[i];

        require(placement->id >= 1 && placement->id <= 7);
        require(placement->node >= 0 && placement->node < snapshot->node_count);

        const struct sx_job *job = &snapshot->jobs[placement->id - 1];
        char eligible = snapshot->node_masks.text[job->node_mask][placement->node];

        /* A standby's node only stands for its type. */
        if (placement->action == SX_PLACEMENT_QUEUE)
            assert_int_not_equal(eligible, SX_ELIGIBLE_NEVER);
        if (placement->action != SX_PLACEMENT_START)
            continue;
        assert_int_equal(eligible, SX_ELIGIBLE_NOW);
        assert_int_not_equal(*job->dependency, 'e');
        take_room(&room[placement->node], job);
        for (int other = 0; other < i; other++)
            assert_false(all->items[other].id == placement->id &&
                         all->items[other].task == placement->task);
        starts++;
    }
    return starts;
}

TEST(ready_tasks_start_once_on_eligible_nodes_that_have_room)
{
    int starts = 0;

    for (uint64_t seed = 0; seed < 100; seed++) {
        struct engine_fixture *fixture = draw_cluster(seed);

        fixture_cycle(fixture);
        starts += check_placements(fixture);
        fixture_destroy(fixture);
    }
    assert_true(starts > 300);
}

TEST(the_same_calls_give_the_same_placements)
{
    double search_s = 0;

    for (uint64_t seed = 0; seed < 20; seed++) {
        struct engine_fixture *one = draw_cluster(seed), *other = draw_cluster(seed);

        for (int cycle = 0; cycle < 3; cycle++) {
            fixture_cycle(one);
            fixture_cycle(other);
            require(one->placements.count == other->placements.count);
            for (int i = 0; i < one->placements.count; i++) {
                const struct sx_placement *a = &one->placements.items[i];
                const struct sx_placement *b = &other->placements.items[i];

                assert_true(a->id == b->id && a->task == b->task && a->node == b->node &&
                            a->action == b->action);
            }
            search_s += sx_engine_stats(one->engine).search_s;
        }
        fixture_destroy(one);
        fixture_destroy(other);
    }
    assert_true(search_s > 0);
}

static void observe_tasks(struct engine_fixture *fixture, int64_t id, int first, const char *type,
                          double seconds)
{
    for (int task = first; task < first + 6; task++) {
        struct sx_run run = fixture_run(id, 1, type, seconds);

        run.task = task;
        require(sx_engine_observe(fixture->engine, &run, 1, FIXTURE_NOW, NULL) == 1);
    }
}

TEST(an_array_that_has_contradicted_its_history_keeps_to_the_weights)
{
    struct engine_fixture *fixture = fixture_create((struct sx_engine_options){0});

    fixture->nodes[FAST_NODE].weight = 1;
    for (int id = 50; id < 53; id++) {
        observe_tasks(fixture, id, 0, "fast", 100);
        observe_tasks(fixture, id, 6, "slow", 400);
    }
    fixture_add_array(fixture, 60, "20-21", "");
    fixture_cycle(fixture);
    assert_int_equal(starts_on(fixture, FAST_NODE), 2);
    observe_tasks(fixture, 60, 0, "fast", 400);
    fixture_cycle(fixture);
    assert_int_equal(starts_on(fixture, SLOW_NODE), 2);
    observe_tasks(fixture, 60, 6, "slow", 100);
    fixture_cycle(fixture);
    assert_int_equal(starts_on(fixture, SLOW_NODE), 2);
    fixture_destroy(fixture);
}
