#include "test.h"

#include "proto/messages.h"

TEST(messages_that_point_outside_are_refused)
{
    json_object *object =
        json_tokener_parse("{'nodes': [{}], 'jobs': [{'node': 1}], 'managed_jobs': [], "
                           "'placements': [{'node': 1}]}");
    struct sx_snapshot snapshot;
    struct sx_placements placements;

    assert_int_equal(sx_snapshot_read(&snapshot, object), -1);
    assert_int_equal(sx_placements_read(&placements, object, 1), -1);
    sx_placements_clear(&placements);
    assert_int_equal(sx_placements_read(&placements, object, 2), 0);
    sx_placements_clear(&placements);
    sx_snapshot_clear(&snapshot);
    json_object_put(object);
}

TEST(a_snapshot_arrives_without_what_the_engine_fills_in)
{
    struct sx_node node = {.name = "n1", .type_id = "fast", .slurm_type = "own", .billing = NAN};
    struct sx_job job = {.id = 7,
                         .state = SX_JOB_READY,
                         .manageable = true,
                         .pipeline_id = 3,
                         .key.exact_hash = INT64_MAX};
    struct sx_snapshot sent = {.now = 5,
                               .nodes = &node,
                               .node_count = 1,
                               .jobs = &job,
                               .job_count = 1},
                       got;
    json_object *object = json_object_new_object();

    assert_int_equal(sx_strtab_add(&sent.node_masks, "y"), 0);
    sx_snapshot_write(&sent, object);
    require(sx_snapshot_read(&got, object) == 0 && got.node_count == 1 && got.job_count == 1);
    assert_string_equal(got.nodes[0].type_id, "fast");
    assert_true(isnan(got.nodes[0].billing));
    assert_null(got.nodes[0].slurm_type);
    assert_string_equal(got.node_masks.text[got.jobs[0].node_mask], "y");
    assert_int_equal(got.jobs[0].key.exact_hash, INT64_MAX);
    assert_int_equal(got.jobs[0].pipeline_id, 0);
    sx_snapshot_clear(&got);
    sx_strtab_clear(&sent.node_masks);
    json_object_put(object);
}
