#include "test.h"

#include "formats/workflow.h"

static struct sx_error workflow_error;

static struct sx_problem *parse_workflow(const char *text, const char *nodes)
{
    struct sx_workflow_options options = {.nodes = nodes, .bandwidth = 10, .noise = -1, .cv = NAN};

    return sx_workflow_parse(text, &options, &workflow_error);
}

TEST(a_native_workflow_gives_its_resources_run_times_and_noise)
{
    struct sx_problem *problem = parse_workflow(
        "{'nodes': [{'name': 'n', 'type': 'fast', 'slots': 4, 'gpus': 1}, {'name': 'slow'}],"
        " 'noise': {'model': 'lognormal', 'cv': 0.3}, 'tasks': ["
        "{'id': 'a', 'runtime': {'fast': 10}, 'cpus': 2, 'gpus': 1, 'cv': 0.1},"
        "{'id': 'b', 'runtime': 4, 'mem_bytes': 9, 'after': {'a': 3.5}}]}",
        NULL);

    require(problem && problem->task_count == 2 && problem->edge_count == 1);
    assert_true(problem->nodes[0].slots == 4 && problem->nodes[1].slots == 1);
    assert_true(problem->tasks[0].cpus == 2 && problem->tasks[0].gpus == 1);
    assert_true(sx_problem_duration(problem, 0, 0) == 10 && !sx_problem_fits(problem, 0, 1));
    assert_true(sx_problem_duration(problem, 1, 1) == 4 && problem->tasks[1].memory == 9);
    assert_true(problem->parents[0].task == 0 && problem->parents[0].cost == 3.5);
    assert_int_equal(problem->noise, SX_NOISE_LOGNORMAL);
    assert_true(problem->tasks[0].cv == 0.1 && problem->tasks[1].cv == 0.3);
    sx_problem_destroy(problem);
}

/* A task of 8 s writes 50 bytes for one of 2 s on two cores. */
TEST(each_form_of_wfformat_gives_the_same_problem)
{
    static const char *const versions[] = {
        "{'workflow': {'jobs': ["
        "{'name': 'a', 'runtime': 8, 'files': [{'link': 'output', 'name': 'f', 'size': 50}]},"
        "{'name': 'b', 'runtime': 2, 'cores': 2, 'parents': ['a'],"
        " 'files': [{'link': 'input', 'name': 'f', 'size': 50}]}]}}",

        "{'workflow': {'tasks': [{'name': 'a', 'runtimeInSeconds': 8, 'children': ['b'],"
        " 'files': [{'link': 'output', 'name': 'f', 'sizeInBytes': 50}]},"
        "{'name': 'b', 'runtimeInSeconds': 2, 'cores': 2, 'parents': ['a'],"
        " 'files': [{'link': 'input', 'name': 'f', 'sizeInBytes': 50}]}]}}",

        "{'workflow': {'specification': {'files': [{'id': 'f', 'sizeInBytes': 50}], 'tasks': ["
        "{'id': 'a', 'children': ['b'], 'outputFiles': ['f']}, {'id': 'b', 'inputFiles': ['f']}]},"
        " 'execution': {'tasks': [{'id': 'b', 'runtimeInSeconds': 2, 'coreCount': 2},"
        "{'id': 'a', 'runtimeInSeconds': 8}]}}}",
    };

    for (int i = 0; i < SX_COUNT(versions); i++) {
        struct sx_problem *problem = parse_workflow(versions[i], "fast:1x2,t1:2x2@0.5");

        require(problem && problem->task_count == 2 && problem->edge_count == 1);
        require(problem->node_count == 3);
        assert_string_equal(problem->nodes[2].name, "t1-2");
        assert_true(sx_problem_duration(problem, 0, 0) == 8 && problem->tasks[0].cpus == 1);
        assert_true(sx_problem_duration(problem, 1, 2) == 4 && problem->tasks[1].cpus == 2);
        assert_true(problem->parents[0].task == 0 && problem->parents[0].cost == 5);
        sx_problem_destroy(problem);
    }
}

TEST(a_faulty_list_of_nodes_is_refused)
{
    static const char *const cases[][2] = {
        {"fast", "needs a count"},         {"fast:2", "needs a count"},
        {"fast:1.5x2", "needs a count"},   {"fast:2x2@0", "needs a count"},
        {"fast:2x2,", "needs a count"},    {"a:1x1,a:1x2", "listed twice"},
        {"fast:1x5000", "over the limit"},
    };

    for (int i = 0; i < SX_COUNT(cases); i++)
        if (parse_workflow("{'tasks': []}", cases[i][0]) ||
            !strstr(workflow_error.text, cases[i][1]))
            fail_msg("%s: %s", cases[i][0], workflow_error.text);
}
