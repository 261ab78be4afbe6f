#include "test.h"

#include "invariants.h"

#define JOBS(...)                                                                                  \
    (const struct sx_sim_job[]){__VA_ARGS__}, SX_COUNT(((struct sx_sim_job[]){__VA_ARGS__}))
#define AFTER(parent, is_corresponding)                                                            \
    .dependencies = &(struct sx_sim_dependency){parent, is_corresponding}, .dependency_count = 1

/* Node 1 has the lesser weight, and tasks take twice as long there. */
static const struct sx_sim_node two_nodes[] = {{.cpus = 2, .gpus = 1, .weight = 2, .memory = 8},
                                               {.type = 1, .cpus = 2, .weight = 1, .memory = 4}};
static const bool only_first[] = {true, false}, only_second[] = {false, true};

static struct sx_sim_input input;
static struct sx_sim *sim;

static double hundred_seconds(void *context, const struct sx_sim_event *start)
{
    (void)context;
    return input.jobs[start->job].nodes == 2 ||
                   (input.jobs[start->job].cpus > 0 && start->nodes[0] == 1)
               ? 200
               : 100;
}

/* With no delays, so that times are exact. */
static int set_up(void **state)
{
    (void)state;
    input = (struct sx_sim_input){.config = sx_sim_config_instant(),
                                  .nodes = two_nodes,
                                  .node_count = 2,
                                  .user_count = 2,
                                  .runtime = hundred_seconds};
    sim = NULL;
    return 0;
}

static int tear_down(void **state)
{
    (void)state;
    sx_sim_destroy(sim);
    return 0;
}

#define STOCK_TEST(name) TEST_WITH(name, set_up, tear_down)

static void run(const struct sx_sim_job *jobs, int count)
{
    sx_sim_destroy(sim);
    input.jobs = jobs;
    input.job_count = count;
    sim = run_checked(&input);
}

#define assert_started(job, task, time, where)                                                     \
    do {                                                                                           \
        assert_near(sx_sim_result(sim, job, task).start, time, 1e-9);                              \
        assert_int_equal(sx_sim_result(sim, job, task).node, where);                               \
    } while (0)

STOCK_TEST(tasks_go_by_index_to_the_node_of_least_weight)
{
    run(JOBS({.array_size = 5, .cpus = 1}));
    assert_started(0, 0, 0, 1);
    assert_started(0, 1, 0, 1);
    assert_started(0, 3, 0, 0);
    assert_started(0, 4, 100, 0);
}

STOCK_TEST(memory_gpus_and_constraints_choose_nodes)
{
    run(JOBS({.cpus = 1, .gpus = 1}, {.cpus = 1, .memory = 6}, {.cpus = 1, .memory = 3},
             {.cpus = 1, .memory = 3, .constraint = only_second}));
    assert_started(0, 0, 0, 0);
    assert_started(1, 0, 0, 0);
    assert_started(2, 0, 0, 1);
    assert_started(3, 0, 200, 1);
}

STOCK_TEST(afterok_waits_for_the_array_and_aftercorr_for_one_task)
{
    run(JOBS({.array_size = 2, .cpus = 2}, {.array_size = 2, .cpus = 1, AFTER(0, true)},
             {.cpus = 0, AFTER(0, false)}));
    assert_started(1, 1, 100, 0);
    assert_started(1, 0, 200, 1);
    assert_started(2, 0, 200, -1);
}

STOCK_TEST(throttles_and_user_limits_block_nobody_else)
{
    input.config.bf_interval_s = -1;
    input.users = (struct sx_sim_user[]){{0}, {.max_jobs = 1}};
    run(JOBS({.array_size = 2, .throttle = 1, .cpus = 1}, {.array_size = 2, .cpus = 1, .user = 1},
             {.cpus = 1}));
    assert_started(0, 1, 200, 1);
    assert_started(1, 1, 200, 1);
    assert_started(2, 0, 0, 0);
}

STOCK_TEST(only_backfill_passes_a_blocked_job_and_only_within_its_reservation)
{
    const struct sx_sim_job jobs[] = {{.cpus = 2, .limit_s = 300},
                                      {.nodes = 2, .cpus = 2, .limit_s = 300},
                                      {.cpus = 1, .limit_s = 301},
                                      {.cpus = 1, .limit_s = 250}};

    input.config.bf_interval_s = 30;
    run(jobs, SX_COUNT(jobs));
    assert_in_range(sx_sim_result(sim, 3, 0).start, 0, 29);
    assert_true(sx_sim_result(sim, 3, 0).start > 0);
    assert_started(1, 0, 200, 0);
    assert_started(2, 0, 400, 1);

    input.config.bf_max_job_test = 2;
    run(jobs, SX_COUNT(jobs));
    assert_started(3, 0, 400, 1);
}

STOCK_TEST(an_array_reserves_nodes_for_a_limited_number_of_tasks)
{
    const struct sx_sim_job jobs[] = {{.nodes = 2, .cpus = 1, .limit_s = 250},
                                      {.array_size = 2, .cpus = 2, .limit_s = 300},
                                      {.cpus = 1, .limit_s = 1000}};

    run(jobs, SX_COUNT(jobs));
    assert_started(2, 0, 300, 0);
    input.config.bf_max_job_array_resv = 1;
    run(jobs, SX_COUNT(jobs));
    assert_started(2, 0, 0, 0);
}

STOCK_TEST(a_blocked_job_blocks_only_its_partition)
{
    input.config.bf_interval_s = -1;
    run(JOBS({.cpus = 1, .partition = only_second}, {.cpus = 2, .partition = only_second},
             {.cpus = 1, .partition = only_second}, {.cpus = 1, .partition = only_first}));
    assert_started(2, 0, 400, 1);
    assert_started(3, 0, 0, 0);
}

STOCK_TEST(a_job_that_would_run_into_maintenance_waits_and_blocks_nobody)
{
    input.config.bf_interval_s = -1;
    input.maintenance = &(struct sx_sim_maintenance){.start = 250, .end = 1000};
    input.maintenance_count = 1;
    run(JOBS({.cpus = 1, .limit_s = 300}, {.cpus = 1, .limit_s = 240}, {.cpus = 1, .begin = 1500},
             {.cpus = 2, .in_reservation = true}));
    assert_started(3, 0, 0, 0);
    assert_started(0, 0, 1000, 1);
    assert_started(1, 0, 0, 1);
    assert_started(2, 0, 1500, 1);
}

STOCK_TEST(a_higher_qos_requeues_the_youngest_task_that_is_in_its_way)
{
    input.config.preemption = true;
    input.node_count = 1;
    run(JOBS({.cpus = 1}, {.submit = 10, .cpus = 1}, {.submit = 20, .cpus = 1, .qos = 1}));
    assert_started(0, 0, 0, 0);
    assert_started(2, 0, 20, 0);
    assert_started(1, 0, 140, 0);
}

STOCK_TEST(fair_share_favours_the_lighter_user_and_age_the_older_job)
{
    const struct sx_sim_job jobs[] = {{.array_size = 6, .cpus = 2},
                                      {.submit = 350, .cpus = 2, .user = 1}};

    input.node_count = 1;
    input.users = (struct sx_sim_user[]){{.usage = 1e6}, {0}};
    input.config.priority_weight_fairshare = 1000;
    run(jobs, SX_COUNT(jobs));
    assert_started(1, 0, 400, 0);
    input.config.priority_weight_age = 1e8;
    run(jobs, SX_COUNT(jobs));
    assert_started(1, 0, 600, 0);
}

STOCK_TEST(a_time_limit_ends_a_task_and_its_child_never_runs)
{
    input.jobs = (struct sx_sim_job[]){{.cpus = 1, .limit_s = 60}, {.cpus = 1, AFTER(0, false)}};
    input.job_count = 2;
    require((sim = sx_sim_create(&input, NULL)) && sx_sim_run(sim, NULL) == 0);
    assert_true(sx_sim_result(sim, 0, 0).timed_out);
    assert_near(sx_sim_result(sim, 0, 0).end, 60, 0);
    assert_true(isnan(sx_sim_result(sim, 1, 0).start));
}

STOCK_TEST(starts_follow_the_controllers_tick_and_batch_sched_delay)
{
    input.config = sx_sim_config_default();
    input.config.bf_interval_s = -1;
    input.config.sched_interval_s = 1e6;
    run(JOBS({.cpus = 1}, {.submit = 1.001, .cpus = 1}));

    double first = sx_sim_result(sim, 0, 0).start;

    assert_true(first > 0 && first < 1);
    assert_started(1, 0, first + 3, 1);
    assert_near(sx_sim_result(sim, 0, 0).end, first + input.config.launch_s + 200, 1e-9);
}

STOCK_TEST(jobs_out_of_order_are_refused)
{
    struct sx_error err;

    input.jobs = (struct sx_sim_job[]){{.submit = 2, .cpus = 1}, {.submit = 1, .cpus = 1}};
    input.job_count = 2;
    assert_null(sx_sim_create(&input, &err));
    assert_string_equal(err.text, "job 1 is submitted out of order");
    input.jobs = (struct sx_sim_job[]){{.cpus = 1, AFTER(0, false)}, {.cpus = 1}};
    assert_null(sx_sim_create(&input, &err));
    assert_string_equal(err.text, "job 0 depends on one that is not before it");
}

/* This would not end if the cost of an event grew with the jobs that have ended. */
STOCK_TEST(a_long_log_runs_to_its_end)
{
    enum {
        COUNT = 50000
    };
    struct sx_sim_job *jobs = SX_NEW(jobs, COUNT);
    uint64_t random = 1;

    require(jobs);
    for (int j = 1; j < COUNT; j++)
        jobs[j] = (struct sx_sim_job){.submit = jobs[j - 1].submit + 400 * sx_random_unit(&random),
                                      .limit_s = 300,
                                      .user = j % 2,
                                      .nodes = 1 + sx_random_below(&random, 2),
                                      .cpus = 1 + sx_random_below(&random, 2)};
    input.config = sx_sim_config_default();
    input.config.priority_weight_age = input.config.priority_weight_fairshare = 1000;
    run(jobs, COUNT);
    free(jobs);
}
