#include "test.h"

#include "plan/lower_bound.h"
#include "plan/noise.h"
#include "plan/schedule_eval.h"
#include "plan/timed_schedule.h"

enum {
    PROBLEMS = 150,
    MAX_TASKS = 30
};
#define EPSILON 1e-9

/* A random problem that uses every kind of resource. Node 0 can run anything. */
static struct sx_problem *random_problem(uint64_t seed)
{
    int types = 1 + sx_random_below(&seed, 3), nodes = types + sx_random_below(&seed, 3);
    int tasks = 1 + sx_random_below(&seed, MAX_TASKS);
    bool plain = sx_random_below(&seed, 3) == 0;
    struct sx_problem *problem = sx_problem_create(types, NULL);

    require(problem);
    problem->noise = sx_random_below(&seed, 3);
    for (int n = 0; n < nodes; n++) {
        struct sx_plan_node *node = sx_problem_add_node(problem, NULL, n % types, NULL);

        require(node);
        node->slots = n == 0 ? 4 : 1 + sx_random_below(&seed, 4);
        node->gpus = n == 0 ? 2 : sx_random_below(&seed, 2);
        node->memory = n == 0 ? 900 : 300 * (1 + sx_random_below(&seed, 3));
    }
    for (int t = 0; t < tasks; t++) {
        struct sx_task *task = sx_problem_add_task(problem, NULL, NULL);
        double seconds = sx_random_below(&seed, 8) ? 100 * sx_random_unit(&seed) : 0;

        require(task);
        task->cv = 0.3;
        if (!plain) {
            task->cpus = 1 + sx_random_below(&seed, 3);
            task->gpus = sx_random_below(&seed, 5) == 0;
            task->memory = 100 * sx_random_below(&seed, 6);
            task->exclusive = sx_random_below(&seed, 10) == 0;
            task->release = sx_random_below(&seed, 10) ? 0 : 50;
        }
        for (int type = 0; type < types; type++)
            if (type == 0 || sx_random_below(&seed, 5))
                sx_problem_runtimes(problem, t)[type] = seconds * (0.5 + sx_random_unit(&seed));
        for (int e = t > 0 ? sx_random_below(&seed, 3) : 0; e > 0; e--)
            sx_problem_add_edge(problem, sx_random_below(&seed, t), t,
                                10 * sx_random_below(&seed, 3), NULL);
    }
    require(sx_problem_seal(problem, NULL) == 0);
    return problem;
}

/* Whether the task fits at that moment beside those before it in the order. */
static bool fits_at(const struct sx_problem *problem, const struct sx_timed_schedule *timed,
                    int place, double moment)
{
    int task = timed->plan.order[place], slots = 0, gpus = 0;
    const struct sx_plan_node *node = &problem->nodes[timed->plan.node[task]];
    double memory = 0;

    for (int i = 0; i <= place; i++) {
        int other = timed->plan.order[i];

        if (timed->plan.node[other] != timed->plan.node[task] ||
            (i < place && timed->end[other] <= moment))
            continue;
        slots += sx_task_slots(&problem->tasks[other], node);
        gpus += problem->tasks[other].gpus;
        memory += problem->tasks[other].memory;
    }
    return slots <= node->slots && gpus <= node->gpus && memory <= node->memory;
}

/* The rule of the interface, written out slowly: each node starts its tasks in order, each as soon
 * as it has the resources and its parents' data. */
static double expected_start(const struct sx_problem *problem,
                             const struct sx_timed_schedule *timed, int place)
{
    int task = timed->plan.order[place], node = timed->plan.node[task], parents = 0;
    double ready = problem->tasks[task].release, start = INFINITY;

    for (int i = 0; i < place; i++) {
        int other = timed->plan.order[i];

        if (timed->plan.node[other] == node)
            ready = fmax(ready, timed->start[other]);
        for (int e = problem->first_parent[task]; e < problem->first_parent[task + 1]; e++) {
            if (problem->parents[e].task != other)
                continue;
            parents++;
            ready =
                fmax(ready, timed->end[other] +
                                (timed->plan.node[other] == node ? 0 : problem->parents[e].cost));
        }
    }
    assert_int_equal(parents, problem->first_parent[task + 1] - problem->first_parent[task]);
    for (int i = -1; i < place; i++) {
        double moment = i < 0 ? ready : fmax(ready, timed->end[timed->plan.order[i]]);

        if (moment < start && fits_at(problem, timed, place, moment))
            start = moment;
    }
    return start;
}

TEST(every_plan_keeps_the_rules_and_the_bound)
{
    for (uint64_t seed = 0; seed < PROBLEMS; seed++) {
        struct sx_problem *problem = random_problem(seed);
        struct sx_plan_options options = {
            .algorithm = seed % 4, .seed = seed, .threads = 2, .budget = 0.002};
        struct sx_timed_schedule timed;

        require(sx_timed_schedule_make(&timed, problem, &options, NULL) == 0);
        for (int i = 0; i < problem->task_count; i++) {
            int task = timed.plan.order[i], node = timed.plan.node[task];

            assert_true(sx_problem_fits(problem, task, node));
            assert_near(timed.start[task], expected_start(problem, &timed, i), EPSILON);
            assert_near(timed.end[task] - timed.start[task],
                        sx_problem_duration(problem, task, node), EPSILON);
        }
        assert_true(sx_lower_bound_makespan(problem) <= timed.makespan + EPSILON);
        sx_timed_schedule_clear(&timed);
        sx_problem_destroy(problem);
    }
}

TEST(the_kernels_agree_to_the_bit_and_with_double_precision)
{
    for (uint64_t seed = 0; seed < PROBLEMS; seed++) {
        struct sx_problem *problem = random_problem(seed);
        struct sx_plan_options options = {.algorithm = SX_ALGORITHM_HEFT, .threads = 1};
        float factor[2][MAX_TASKS * SX_LANES] = {{0}}, first[MAX_TASKS];
        struct sx_schedule_eval_result outcome[2];
        struct sx_timed_schedule timed;

        require(sx_timed_schedule_make(&timed, problem, &options, NULL) == 0);
        for (int kernel = 0; kernel < 2; kernel++) {
            struct sx_noise *noise = sx_noise_create(problem, kernel);
            struct sx_schedule_eval *eval = sx_schedule_eval_create(problem, kernel);

            require(noise && eval);
            sx_noise_draw(noise, seed, SX_LANES, factor[kernel]);
            sx_schedule_eval_load(eval, &timed.plan);
            sx_schedule_eval_block(eval, factor[kernel], SX_LANES, &outcome[kernel]);
            for (size_t t = 0; t < MAX_TASKS; t++)
                first[t] = factor[kernel][t * SX_LANES];
            assert_near(outcome[kernel].makespan[0],
                        sx_schedule_eval_exact(eval, first, timed.start, timed.end), 0.01);
            sx_schedule_eval_destroy(eval);
            sx_noise_destroy(noise);
        }
        assert_memory_equal(factor[0], factor[1], sizeof(factor[0]));
        assert_memory_equal(&outcome[0], &outcome[1], sizeof(outcome[0]));
        sx_timed_schedule_clear(&timed);
        sx_problem_destroy(problem);
    }
}

TEST(counted_work_repeats_with_any_threads_and_keeps_to_its_budget)
{
    for (uint64_t seed = 0; seed < PROBLEMS; seed++) {
        struct sx_problem *problem = random_problem(seed);
        struct sx_timed_schedule timed[2];

        for (int i = 0; i < 2; i++) {
            struct sx_plan_options options = {.seed = seed, .threads = 1 + i, .budget = 3e-4};

            require(sx_timed_schedule_make(&timed[i], problem, &options, NULL) == 0);
        }
        assert_memory_equal(timed[0].plan.node, timed[1].plan.node,
                            problem->task_count * sizeof(int));
        assert_memory_equal(timed[0].start, timed[1].start, problem->task_count * sizeof(double));
        assert_true(timed[0].work_s == timed[1].work_s);
        assert_true(timed[0].work_s > 0 && timed[0].work_s < 4e-4);
        sx_timed_schedule_clear(&timed[0]);
        sx_timed_schedule_clear(&timed[1]);
        sx_problem_destroy(problem);
    }
}

static int clock_readings;

static double second_per_reading(void)
{
    return clock_readings++;
}

TEST(a_search_ends_by_the_callers_clock)
{
    struct sx_problem *problem = random_problem(3);
    struct sx_plan_options options = {.threads = 1, .budget = 100, .clock = second_per_reading};
    struct sx_timed_schedule timed;

    require(sx_timed_schedule_make(&timed, problem, &options, NULL) == 0);
    assert_in_range(clock_readings, 90, 110);
    sx_timed_schedule_clear(&timed);
    sx_problem_destroy(problem);
}

TEST(draws_have_the_stated_distribution)
{
    enum {
        DRAWS = 100000
    };
    static float factor[DRAWS];

    /* The last is a running task, whose table is the nearest of a grid. */
    for (int i = 0; i < 3; i++) {
        enum sx_noise_model model = i == 0 ? SX_NOISE_NORMAL : SX_NOISE_LOGNORMAL;
        struct sx_problem *problem = sx_problem_create(1, NULL);
        double cv = model == SX_NOISE_NORMAL ? 0.167 : 0.4, sum = 0, squares = 0, most = 0;

        require(problem && sx_problem_add_delay(problem, NULL, 1, NULL) == 0);
        problem->noise = model;
        problem->tasks[0].cv = cv;
        problem->tasks[0].fixed = i == 2 ? 0 : SX_NOWHERE;

        struct sx_noise *noise = sx_noise_create(problem, SX_KERNEL_AUTO);

        require(noise);
        sx_noise_draw(noise, 5, DRAWS, factor);
        for (int d = 0; d < DRAWS; d++) {
            sum += factor[d];
            squares += (factor[d] - 1.0) * (factor[d] - 1.0);
            most = fmax(most, fabs(factor[d] - 1.0));
        }
        assert_near(sum / DRAWS, 1, 0.005);
        assert_near(sqrt(squares / DRAWS), cv, (i == 2 ? 0.07 : 0.02) * cv);
        assert_true((most <= 0.5) == (model == SX_NOISE_NORMAL));
        sx_noise_destroy(noise);
        sx_problem_destroy(problem);
    }
}

TEST(what_remains_of_a_task_matches_sampling)
{
    double sigma = sqrt(log1p(0.16)), sum = 0, cv = 0.4;
    uint64_t random = 1;
    int alive = 0;

    for (int i = 0; i < 200000; i++) {
        double seconds = 10 * exp(sigma * sx_random_normal(&random) - sigma * sigma / 2);

        alive += seconds > 12;
        sum += fmax(seconds - 12, 0);
    }
    assert_near(sx_noise_remaining(SX_NOISE_LOGNORMAL, 10, 12, &cv), sum / alive, 0.05);
    assert_true(sx_noise_remaining(SX_NOISE_LOGNORMAL, 10, 1e6, &cv) > 1e4);
}
