#include "test.h"

#include "plan/lower_bound.h"
#include "sim/problem_sim.h"

enum {
    MAX_TASKS = 24
};

/* Nodes of one slot, each of its own type. */
static struct sx_problem *create_problem(int nodes)
{
    struct sx_problem *problem = sx_problem_create(nodes, NULL);

    require(problem);
    for (int n = 0; n < nodes; n++)
        require(sx_problem_add_node(problem, NULL, n, NULL));
    return problem;
}

/* It takes n + 1 times as long on node n. */
static struct sx_task *add_task(struct sx_problem *problem, double seconds)
{
    struct sx_task *task = sx_problem_add_task(problem, NULL, NULL);

    require(task);
    for (int type = 0; type < problem->type_count; type++)
        sx_problem_runtimes(problem, problem->task_count - 1)[type] = seconds * (type + 1);
    return task;
}

/* Seals and destroys the problem. *bound may be NULL. */
static double stock_makespan(struct sx_problem *problem, double *bound)
{
    float factor[MAX_TASKS];
    double priority[MAX_TASKS] = {0};

    for (int t = 0; t < MAX_TASKS; t++)
        factor[t] = 1;
    require(sx_problem_seal(problem, NULL) == 0);

    double makespan = sx_problem_sim_run(
        &(struct sx_problem_sim){.problem = problem, .factor = factor, .priority = priority});

    if (bound)
        *bound = sx_lower_bound_makespan(problem);
    sx_problem_destroy(problem);
    return makespan;
}

TEST(a_problems_transfer_time_is_paid_only_between_nodes)
{
    for (int children = 1; children <= 2; children++) {
        struct sx_problem *problem = create_problem(2);

        add_task(problem, 10);
        for (int t = 1; t <= children; t++) {
            add_task(problem, 5);
            require(sx_problem_add_edge(problem, 0, t, 7, NULL) == 0);
        }
        assert_near(stock_makespan(problem, NULL), children == 1 ? 15 : 10 + 7 + 10, 1e-9);
    }
}

TEST(a_problems_running_task_keeps_its_node_which_others_get_once_it_is_available)
{
    for (int available_at = 20; available_at <= 40; available_at += 20) {
        struct sx_problem *problem = create_problem(1);
        double *row = sx_problem_add_availability(problem, NULL);

        require(row);
        row[0] = available_at;
        add_task(problem, 5)->availability = 0;
        add_task(problem, 30)->fixed = 0;
        assert_near(stock_makespan(problem, NULL), SX_MAX(available_at, 30) + 5, 1e-9);
    }
}

TEST(a_simulated_problem_ends_and_beats_no_bound)
{
    for (uint64_t round = 0; round < 100; round++) {
        uint64_t seed = round;
        struct sx_problem *problem = create_problem(1 + sx_random_below(&seed, 3));
        double bound;

        problem->nodes[0].slots = 3;
        for (int t = 0, tasks = 1 + sx_random_below(&seed, MAX_TASKS); t < tasks; t++) {
            struct sx_task *task = add_task(problem, 10 * sx_random_below(&seed, 9));

            task->cpus = sx_random_below(&seed, 3);
            task->exclusive = task->cpus > 0 && sx_random_below(&seed, 9) == 0;
            task->release = sx_random_below(&seed, 9) ? 0 : 50;
            for (int e = t > 0 ? sx_random_below(&seed, 3) : 0; e > 0; e--)
                require(sx_problem_add_edge(problem, sx_random_below(&seed, t), t, e, NULL) == 0);
        }

        double makespan = stock_makespan(problem, &bound);

        assert_true(isfinite(makespan) && makespan >= bound - 1e-9);
    }
}
