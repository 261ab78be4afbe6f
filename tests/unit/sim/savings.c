#include "test.h"

#include "sim/savings.h"

enum {
    TASKS = 4
};

/* Task i ran on nodes[i], from starts[i] for seconds[i]. */
struct savings_script {
    const char *nodes[TASKS];
    double starts[TASKS], seconds[TASKS];
};

static bool run_of(void *context, int64_t id, int task, struct sx_savings_run *run)
{
    const struct savings_script *script = context;

    assert_int_equal(id, 1);
    *run = (struct sx_savings_run){.node = script->nodes[task],
                                   .seconds = script->seconds[task],
                                   .end = 1000 + script->starts[task] + script->seconds[task]};
    return run->node != NULL;
}

/* An array whose tasks take 100 s on the node f and 400 s on s, each of which has two slots. */
static struct sx_savings *create_savings(bool trusted)
{
    static const struct sx_job job = {.id = 1, .state = SX_JOB_READY};
    struct sx_task_ref refs[TASKS];
    struct sx_pipeline_problem input = {
        .problem = sx_problem_create(2, NULL), .refs = refs, .trusted = trusted};

    require(input.problem);
    for (int n = 0; n < 2; n++) {
        require(sx_problem_add_node(input.problem, n ? "s" : "f", n, NULL));
        input.problem->nodes[n].slots = 2;
    }
    for (int t = 0; t < TASKS; t++) {
        require(sx_problem_add_task(input.problem, NULL, NULL));
        sx_problem_runtimes(input.problem, t)[0] = 100;
        sx_problem_runtimes(input.problem, t)[1] = 400;
        refs[t] = (struct sx_task_ref){.job = &job, .task = t};
    }
    require(sx_problem_seal(input.problem, NULL) == 0);

    struct sx_savings *savings = sx_savings_create(&input, 1000);

    sx_problem_destroy(input.problem);
    return savings;
}

TEST(savings_rest_on_what_really_happened)
{
    static struct {
        struct savings_script script;
        double saved_s, plan_s;
    } cases[] = {
        {{{"f", "f", "f", "f"}, {0, 0, 100, 100}, {100, 100, 100, 100}}, 200, 200}, /* as planned */
        {{{"f", "f", "f", "f"}, {0, 0, 10, 10}, {10, 10, 10, 10}}, 20, 20},
        {{{"f", "f", "f", "f"}, {0, 0, 900, 900}, {100, 100, 100, 100}}, -600, 200},
        {{{"s", "s", "f", "f"}, {0, 0, 0, 0}, {400, 400, 800, 800}}, 0, 1600}, /* f was slow */
        {{{"f", "f", "f", "new"}, {0, 0, 100, 0}, {100, 100, 100, 100}}, 200, 200},
    };

    for (int i = 0; i < SX_COUNT(cases); i++) {
        struct sx_savings *savings = create_savings(true);
        struct savings_script unfinished = cases[i].script;
        struct sx_savings_result result;

        unfinished.nodes[2] = NULL;
        require(savings && !sx_savings_collect(savings, run_of, &unfinished));
        require(sx_savings_collect(savings, run_of, &cases[i].script));
        require(sx_savings_simulate(savings, &result));
        assert_near(result.stock_s - result.real_s, cases[i].saved_s, 0.01);
        assert_near(result.plan_s, cases[i].plan_s, 0.01);
        sx_savings_destroy(savings);
    }
}

TEST(assumed_run_times_give_no_savings)
{
    assert_null(create_savings(false));
}
