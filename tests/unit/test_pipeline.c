#include "test.h"

#include <stdio.h>

#include "pipeline/dispatch.h"

/* Two hosts of two CPUs, of which the second takes four times as long. */
#define HOSTS                                                                                      \
    "'now': 1000, 'access': ['yy', 'ry'], 'hosts': ["                                              \
    "{'name': 'f', 'type': 'fast', 'cpus': 2, 'reopens': 9000}, {'name': 's', 'type': 'slow', "    \
    "'cpus': 2}]"
#define TASK "'steerable': true, 'linked': true, 'cpus': 1, 'priority': 5, 'kind': 1, 'variant': 1"
#define READY "'state': 1, " TASK
#define WAITING "'state': 2, " TASK

static struct scene {
    struct sx_snapshot snapshot;
    struct sx_pipelines all;
    struct sx_knowledge knowledge;
    struct sx_cluster cluster;
    struct sx_outlook outlook;
    struct sx_timetable table;
    struct sx_orders orders;
    struct sx_waits last_waits, waits;
} scene;

/* Plans the first pipeline among these jobs, whose kind 1 takes 100 s on the fast host. */
static void plan(const char *jobs)
{
    struct sx_plan_options options = {SX_ALGORITHM_HEFT, .threads = 1};
    char text[2048];

    scene = (struct scene){.knowledge = {sx_model_create()}};
    require(scene.knowledge.model);
    for (int i = 0; i < 80; i++) {
        struct sx_lesson lesson = {{.kind = 1, .variant = 1, .size = NAN},
                                   sx_model_type(scene.knowledge.model, i % 2 ? "slow" : "fast"),
                                   .value = i % 2 ? 400 : 100};

        sx_model_learn(scene.knowledge.model, &lesson);
    }
    snprintf(text, sizeof(text), "{" HOSTS ", 'jobs': [%s]}", jobs);

    json_object *object = json_tokener_parse(text);

    require(object && sx_snapshot_read(&scene.snapshot, object) == 0);
    json_object_put(object);
    require(sx_pipelines_find(&scene.all, &scene.snapshot) == 0);
    require(sx_cluster_init(&scene.cluster, &scene.all, &scene.knowledge) == 0);
    require(sx_outlook_build(&scene.outlook, &scene.cluster, 0,
                             (struct sx_horizon){100000, 9, 99, true}, NULL) == 0);
    require(sx_timetable_make(&scene.table, scene.outlook.problem, &options, NULL) == 0);
    require(sx_dispatch(&scene.cluster, 0, &scene.outlook, &scene.table, &scene.last_waits,
                        &scene.waits, &scene.orders) == 0);
}

static int tear_down(void **state)
{
    (void)state;
    free(scene.waits.items);
    sx_orders_clear(&scene.orders);
    sx_timetable_clear(&scene.table);
    sx_outlook_clear(&scene.outlook);
    sx_cluster_clear(&scene.cluster);
    sx_pipelines_clear(&scene.all);
    sx_snapshot_clear(&scene.snapshot);
    sx_model_destroy(scene.knowledge.model);
    return 0;
}

static int orders(int when, int host)
{
    int count = 0;

    for (int i = 0; i < scene.orders.order_count; i++)
        count += scene.orders.orders[i].when == when && scene.orders.orders[i].host == host;
    return count;
}

TEST(a_slow_host_stays_idle_when_waiting_is_quicker)
{
    plan("{'id': 1, 'task': -1, 'tasks': '0-2,7', " READY "}");
    assert_int_equal(orders(SX_WHEN_NOW, 0), 2);
    assert_int_equal(orders(SX_WHEN_NOW, 1), 0);
    assert_int_equal(orders(SX_WHEN_NEXT, 0), 1);
    assert_near(scene.table.makespan, 200, 5);
}

TEST(an_array_that_waits_for_an_array_takes_few_edges)
{
    plan("{'id': 1, 'task': -1, 'tasks': '0-999', " READY "},"
         "{'id': 2, 'task': -1, 'tasks': '0-999', 'after': 'e1', " WAITING "},"
         "{'id': 3, 'task': -1, 'tasks': '0-999', 'after': 'c2', " WAITING "}");
    assert_int_equal(scene.all.count, 1);
    assert_true(scene.outlook.problem->edge_count <= 5000);
    assert_int_equal(scene.outlook.stages[2].planned, 1000);
}

TEST(a_throttle_limits_the_starts)
{
    plan("{'id': 1, 'task': 0, 'state': 0, 'start': 999, 'host': 1, " TASK "},"
         "{'id': 1, 'task': -1, 'tasks': '1-9', 'throttle': 2, " READY "}");
    assert_int_equal(orders(SX_WHEN_NOW, 0) + orders(SX_WHEN_NOW, 1), 1);
}

TEST(a_job_that_ends_soon_is_waited_for)
{
    plan("{'id': 1, 'task': 0, " READY "},"
         "{'id': 2, 'uid': 7, 'task': -1, 'cpus': 2, 'start': 950, 'limit': 60}");
    assert_int_equal(orders(SX_WHEN_NEXT, 0), 1);
    assert_near(scene.table.makespan, 110, 5);
}

TEST(a_job_that_ends_late_is_not)
{
    plan("{'id': 1, 'task': 0, " READY "},"
         "{'id': 2, 'uid': 7, 'task': -1, 'cpus': 2, 'start': 950, 'limit': 36000}");
    assert_int_equal(orders(SX_WHEN_NOW, 1), 1);
}

TEST(nor_is_a_host_that_a_queue_ahead_will_take)
{
    plan("{'id': 1, 'task': 0, " READY "},"
         "{'id': 2, 'uid': 7, 'task': -1, 'cpus': 2, 'start': 950, 'limit': 60},"
         "{'id': 3, 'uid': 7, 'task': -1, 'tasks': '0-99', " READY ", 'priority': 9}");
    assert_int_equal(orders(SX_WHEN_NOW, 1), 1);
}

TEST(nor_is_a_long_reservation)
{
    plan("{'id': 1, 'task': 0, 'access': 1, " READY "}");
    assert_int_equal(orders(SX_WHEN_NOW, 1), 1);
}

TEST(a_full_cluster_holds_nothing_and_makes_offers)
{
    plan("{'id': 1, 'task': -1, 'tasks': '0-9', " READY "},"
         "{'id': 2, 'uid': 7, 'task': -1, 'cpus': 2, 'start': 950},"
         "{'id': 2, 'uid': 7, 'task': -1, 'cpus': 2, 'start': 950, 'host': 1, 'extra': true},"
         "{'id': 3, 'uid': 7, 'task': -1, " READY ", 'priority': 1}");
    require(scene.orders.steered_count == 1);
    assert_true(scene.orders.steered[0].open);
    assert_true(orders(SX_WHEN_OFFER, 0) > 0 && orders(SX_WHEN_OFFER, 1) > 0);
}

TEST(a_hold_keeps_its_descendants_out_of_the_plan)
{
    plan("{'id': 1, 'task': 0, 'state': 3, " TASK "}, {'id': 1, 'task': 1, " READY "},"
         "{'id': 2, 'task': -1, 'tasks': '0-1', 'after': 'c1', " WAITING "},"
         "{'id': 3, 'task': -1, 'after': 'f1', " WAITING "},"
         "{'id': 4, 'uid': 7, 'task': -1, 'after': 'e1', " WAITING "}");
    assert_int_equal(scene.all.count, 2);
    assert_int_equal(scene.outlook.stages[1].stuck, 1);
    assert_int_equal(scene.outlook.stages[1].planned, 1);
    assert_int_equal(scene.outlook.stages[2].unlikely, 1);
}

#define SCENE(name) cmocka_unit_test_teardown(name, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCENE(a_slow_host_stays_idle_when_waiting_is_quicker),
        SCENE(an_array_that_waits_for_an_array_takes_few_edges),
        SCENE(a_throttle_limits_the_starts),
        SCENE(a_job_that_ends_soon_is_waited_for),
        SCENE(a_job_that_ends_late_is_not),
        SCENE(nor_is_a_host_that_a_queue_ahead_will_take),
        SCENE(nor_is_a_long_reservation),
        SCENE(a_full_cluster_holds_nothing_and_makes_offers),
        SCENE(a_hold_keeps_its_descendants_out_of_the_plan),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
