#include "test.h"

#include "plan/timed_schedule.h"

/* The worked example of a paper: ten tasks, counted from 1, on three processors. */
struct paper_example {
    double runtime[10][3];
    int edges[15][3]; /* parent, child, transfer time */
};

/* Topcuoglu, Hariri and Wu, IEEE TPDS 13(3), 2002. */
static const struct paper_example heft_paper = {
    {{14, 16, 9},
     {13, 19, 18},
     {11, 13, 19},
     {13, 8, 17},
     {12, 13, 10},
     {13, 16, 9},
     {7, 15, 11},
     {5, 11, 14},
     {18, 12, 20},
     {21, 7, 16}},
    {{1, 2, 18},
     {1, 3, 12},
     {1, 4, 9},
     {1, 5, 11},
     {1, 6, 14},
     {2, 8, 19},
     {2, 9, 16},
     {3, 7, 23},
     {4, 8, 27},
     {4, 9, 23},
     {5, 9, 13},
     {6, 8, 15},
     {7, 10, 17},
     {8, 10, 11},
     {9, 10, 13}},
};

/* Arabnejad and Barbosa, IEEE TPDS 25(3), 2014. */
static const struct paper_example peft_paper = {
    {{22, 21, 36},
     {22, 18, 18},
     {32, 27, 43},
     {7, 10, 4},
     {29, 27, 35},
     {26, 17, 24},
     {14, 25, 30},
     {29, 23, 36},
     {15, 21, 8},
     {13, 16, 33}},
    {{1, 2, 17},
     {1, 3, 31},
     {1, 4, 29},
     {1, 5, 13},
     {1, 6, 7},
     {2, 8, 3},
     {2, 9, 30},
     {3, 7, 16},
     {4, 8, 11},
     {4, 9, 7},
     {5, 9, 57},
     {6, 8, 5},
     {7, 10, 9},
     {8, 10, 42},
     {9, 10, 7}},
};

static double makespan_of(const struct paper_example *example, enum sx_algorithm algorithm)
{
    struct sx_problem *problem = sx_problem_create(3, NULL);
    struct sx_plan_options options = {.algorithm = algorithm, .threads = 1, .budget = 0.005};
    struct sx_timed_schedule timed;

    require(problem);
    for (int n = 0; n < 3; n++)
        require(sx_problem_add_node(problem, NULL, n, NULL));
    for (int t = 0; t < SX_COUNT(example->runtime); t++) {
        require(sx_problem_add_task(problem, NULL, NULL));
        memcpy(sx_problem_runtimes(problem, t), example->runtime[t], sizeof(example->runtime[t]));
    }
    for (int e = 0; e < SX_COUNT(example->edges); e++) {
        const int *edge = example->edges[e];

        require(sx_problem_add_edge(problem, edge[0] - 1, edge[1] - 1, edge[2], NULL) == 0);
    }
    require(sx_problem_seal(problem, NULL) == 0);
    require(sx_timed_schedule_make(&timed, problem, &options, NULL) == 0);

    double makespan = timed.makespan;

    sx_timed_schedule_clear(&timed);
    sx_problem_destroy(problem);
    return makespan;
}

TEST(the_papers_examples_give_their_published_makespans)
{
    assert_near(makespan_of(&heft_paper, SX_ALGORITHM_HEFT), 80, 0);
    assert_near(makespan_of(&peft_paper, SX_ALGORITHM_HEFT), 133, 0);
    assert_near(makespan_of(&peft_paper, SX_ALGORITHM_PEFT), 122, 0);
}

TEST(the_search_beats_heft_and_peft_on_their_own_examples)
{
    assert_true(makespan_of(&heft_paper, SX_ALGORITHM_AUTO) < 80);
    assert_true(makespan_of(&peft_paper, SX_ALGORITHM_AUTO) < 122);
}
