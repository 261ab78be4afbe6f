#include "fixture.h"

static int nodes_on_slow(void)
{
    return sx_node_group_nodes_for(&job.groups[SLOW], &job.request);
}

TEST(a_group_must_meet_the_constraint_and_be_in_a_partition)
{
    static const struct {
        const char *constraint, *partitions;
        int nodes;
    } cases[] = {{"", "", 1},          {"a&b", "main", 1}, {"a&c", "main", 0}, {"c|b", "x,main", 1},
                 {"[c|d]", "main", 0}, {"a*2", "main", 1}, {"ab", "main", 0},  {"", "mai", 0}};

    begin(0);
    job.groups[SLOW].type.features = "a,b";
    for (int i = 0; i < SX_COUNT(cases); i++) {
        job.request.constraint = cases[i].constraint;
        job.request.partitions = cases[i].partitions;
        assert_int_equal(nodes_on_slow(), cases[i].nodes);
    }
}

TEST(a_job_takes_as_many_nodes_as_its_cpus_need)
{
    begin(0);
    sx_job_request_set_layout(&job.request, NAN, 3, 1);
    assert_int_equal(nodes_on_slow(), 2);
    sx_job_request_set_layout(&job.request, 1, 3, 1);
    assert_int_equal(nodes_on_slow(), 0);
    sx_job_request_set_layout(&job.request, NAN, 5, 1);
    assert_int_equal(nodes_on_slow(), 0);
    job.request = sx_job_request_empty();
    assert_int_equal(nodes_on_slow(), 1);
}

TEST(gpus_count_by_model)
{
    begin(0);
    job.groups[SLOW].type.gres = "gpu:a100:1(S:0),gpu:t4:1";
    job.request.resources.gpus = 2;
    assert_int_equal(nodes_on_slow(), 1);
    job.request.gpu_model = "t4";
    assert_int_equal(nodes_on_slow(), 0);
    job.request.resources.gpus = 1;
    assert_int_equal(nodes_on_slow(), 1);
}

TEST(the_wait_and_the_price_follow_the_scarcest_resource)
{
    struct sx_node_group *group = &job.groups[FAST];

    begin(0);
    group->type.price = 8;
    group->queue_wait_s = 1000;
    group->next_free_s = 10;
    group->next_idle_s = 110;
    assert_near(sx_node_group_wait_s(group, &job.request), 0, 0);
    group->free_bytes = 100 * MIB;
    assert_near(sx_node_group_wait_s(group, &job.request), 1010, 1e-9);
    assert_near(sx_node_group_hourly_price(group, &job.request), 4, 1e-9);
    job.request.resources.memory_bytes = 6000 * MIB;
    assert_near(sx_node_group_wait_s(group, &job.request), 1060, 1e-9);
    assert_near(sx_node_group_hourly_price(group, &job.request), 6, 1e-9);
    job.request.resources.exclusive = true;
    group->idle_nodes = 0;
    assert_near(sx_node_group_wait_s(group, &job.request), 1110, 1e-9);
}
