#include "fixture.h"

struct engine_fixture *fixture_create(struct sx_engine_options options)
{
    struct engine_fixture *fixture = calloc(1, sizeof(*fixture));

    require(fixture && (fixture->engine = sx_engine_create(&options)));
    fixture->nodes[FAST_NODE] = (struct sx_node){.name = "f", .type_id = "fast", .cpus = 2};
    fixture->nodes[SLOW_NODE] = (struct sx_node){.name = "s", .type_id = "slow", .cpus = 2};
    fixture->snapshot = (struct sx_snapshot){
        .now = FIXTURE_NOW, .nodes = fixture->nodes, .node_count = 2, .jobs = fixture->jobs};
    require(sx_strtab_add(&fixture->snapshot.node_masks, "yy") == 0);
    return fixture;
}

void fixture_destroy(struct engine_fixture *fixture)
{
    sx_engine_destroy(fixture->engine);
    sx_placements_clear(&fixture->placements);
    sx_strtab_clear(&fixture->snapshot.node_masks);
    free(fixture);
}

struct sx_run fixture_run(int64_t id, int64_t kind, const char *type, double seconds)
{
    return (struct sx_run){.id = id,
                           .uid = FIXTURE_UID,
                           .task = -1,
                           .name = "work",
                           .key = {.kind = kind, .exact_hash = kind},
                           .node = "",
                           .type = type,
                           .nodes = 1,
                           .cpus = 1,
                           .state = SX_STATE_COMPLETED,
                           .start = (double)id,
                           .end = (double)id + seconds,
                           .seconds = seconds};
}

void fixture_train(struct engine_fixture *fixture, int64_t kind, double fast_s)
{
    struct sx_run runs[40];

    for (int i = 0; i < SX_COUNT(runs); i++)
        runs[i] = fixture_run(1000 * kind + i, kind, i % 2 ? "slow" : "fast",
                              i % 2 ? 4 * fast_s : fast_s);
    assert_int_equal(sx_engine_observe(fixture->engine, runs, SX_COUNT(runs), FIXTURE_NOW, NULL),
                     SX_COUNT(runs));
}

struct sx_job *fixture_add_array(struct engine_fixture *fixture, int64_t id, const char *tasks,
                                 const char *dependency)
{
    require(fixture->snapshot.job_count < FIXTURE_MAX_JOBS);

    struct sx_job *job = &fixture->jobs[fixture->snapshot.job_count++];

    *job = (struct sx_job){.id = id,
                           .uid = FIXTURE_UID,
                           .task = -1,
                           .tasks = tasks,
                           .name = "work",
                           .key = {.kind = 1, .exact_hash = 1},
                           .state = *dependency ? SX_JOB_WAITING : SX_JOB_READY,
                           .manageable = true,
                           .in_pipeline = true,
                           .cpus = 1,
                           .sched_nodes = "",
                           .dependency = dependency};
    return job;
}

void fixture_cycle(struct engine_fixture *fixture)
{
    sx_placements_clear(&fixture->placements);
    require(sx_engine_cycle(fixture->engine, &fixture->snapshot, &fixture->placements, NULL) == 0);
}
