#include "pipeline/step_graph.h"

#include "fixture.h"

enum {
    INDEX = 11,
    ALIGN,
    QC,
    CALL,
    MERGE
};

static struct sx_step_graph graph;

static void ran(int64_t kind, double submit, double end)
{
    struct sx_run run = {.name = "", .key.kind = kind, .submit = submit, .end = end};

    require(sx_step_graph_add(&graph, &run) == 0);
}

/* index > align > call > merge, and qc > merge. The engine takes 2 s to notice an end. */
static void learn_graph(void)
{
    ran(INDEX, 100, 110);
    for (int sample = 0; sample < 3; sample++)
        ran(QC, 100, 105 + sample);
    for (int sample = 0; sample < 3; sample++)
        ran(ALIGN, 112, 150 + 50 * sample);
    for (int sample = 0; sample < 3; sample++)
        ran(CALL, 152 + 50 * sample, 200 + 50 * sample);
    ran(MERGE, 302, 310);
    require(sx_step_graph_link(&graph) == 0);
}

static struct sx_graph_step *step(int64_t kind)
{
    struct sx_graph_step *found = sx_step_graph_find(&graph, kind);

    require(found);
    return found;
}

static int link_of(int64_t parent, int64_t child)
{
    return step(child)->links[step(parent) - graph.steps];
}

TEST(a_step_follows_those_that_ended_just_before_it_was_submitted)
{
    learn_graph();
    assert_int_equal(link_of(INDEX, ALIGN), SX_LINK_ALL);
    assert_int_equal(link_of(ALIGN, CALL), SX_LINK_EACH);
    assert_int_equal(link_of(CALL, MERGE), SX_LINK_ALL);
    assert_int_equal(link_of(QC, MERGE), SX_LINK_ALL);
    assert_int_equal(link_of(INDEX, QC), SX_LINK_NONE);
    assert_int_equal(link_of(QC, CALL), SX_LINK_NONE);
    assert_near(step(CALL)->lag_s, 2, 0.5);
    sx_step_graph_clear(&graph);
}

TEST(later_steps_grow_with_the_samples_and_a_resumed_run_has_no_earlier_ones)
{
    learn_graph();
    step(ALIGN)->submitted = 10;
    step(CALL)->submitted = 4;
    assert_int_equal(sx_step_graph_expect(&graph), 7);
    assert_int_equal(step(CALL)->expected, 6);
    assert_int_equal(step(MERGE)->expected, 1);
    sx_step_graph_clear(&graph);
}

/* Two kinds with no history of their own, of which the later in the queue has a long step after it.
 * There is room for one job on the fast node. */
CYCLE_TEST(the_job_with_the_longer_chain_starts_first)
{
    for (int64_t kind = QC; kind >= ALIGN; kind--)
        JOB(.id = 1 + QC - kind, .task = -1, .state = SX_JOB_READY, .manageable = true, .cpus = 1,
            .node_mask = FAST_ONLY, .limit = kind == QC ? 200 : 100,
            .key = {.kind = kind, .group = 9, .grouping = SX_GROUPING_RUN});
    JOB(OTHER(9), .cpus = 1, .start = 999, .limit = 9000);
    ran(QC, 100, 200);
    ran(ALIGN, 100, 130);
    ran(1, 131, 231);
    require(sx_step_graph_link(&graph) == 0);
    step(QC)->submitted = step(ALIGN)->submitted = 1;
    sx_step_graph_expect(&graph);
    cycle.graph = &graph;
    plan_first();
    require(STARTS(FAST) == 1);
    assert_int_equal(cycle.placements.items[0].id, 2);
    sx_step_graph_clear(&graph);
}

CYCLE_TEST(an_expected_job_is_as_much_longer_as_the_one_it_follows)
{
    double seconds[2];
    int count = 0;

    for (int id = 1; id <= 2; id++) {
        JOB(.id = id, .task = -1, .state = SX_JOB_READY, .manageable = true, .cpus = 1,
            .key = {.kind = ALIGN, .hint = 40 * id, .group = 9, .grouping = SX_GROUPING_RUN});
        ran(ALIGN, 100, 100 + 30 * id);
    }
    ran(1, 131, 231);
    ran(1, 161, 261);
    require(sx_step_graph_link(&graph) == 0);
    step(ALIGN)->submitted = 2;
    sx_step_graph_expect(&graph);
    cycle.graph = &graph;
    plan_first();
    for (int t = 0; t < cycle.input.problem->task_count && count < 2; t++)
        if (cycle.input.refs[t].job == &step(1)->job)
            seconds[count++] = sx_problem_runtimes(cycle.input.problem, t)[0];
    require(count == 2);
    assert_near(seconds[1] / seconds[0], 2, 0.01);
    sx_step_graph_clear(&graph);
}
