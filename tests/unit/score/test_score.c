#include "test.h"

#include <stdio.h>

#include "acct/values.h"
#include "score/ahp.h"
#include "score/ahp_model.h"
#include "score/sizing.h"
#include "score/skew.h"

TEST(a_consistent_matrix_gives_back_its_weights_and_a_slip_is_found)
{
    uint64_t random = 1;

    for (int round = 0; round < 200; round++) {
        struct sx_ahp ahp = {4 + sx_random_below(&random, 6)};
        double truth[SX_AHP_MAX_ORDER] = {0}, sum = 0;

        for (int i = 0; i < ahp.count; i++)
            sum += truth[i] = 1 + 2 * sx_random_unit(&random);
        for (int i = 0; i < ahp.count; i++)
            for (int j = 0; j < ahp.count; j++)
                ahp.judgement[i][j] = truth[i] / truth[j];
        require(sx_ahp_solve(&ahp) == 0);
        assert_near(ahp.consistency_ratio, 0, 1e-9);
        for (int i = 0; i < ahp.count; i++)
            assert_near(ahp.weight[i], truth[i] / sum, 1e-9);

        int row = sx_random_below(&random, ahp.count - 1), column = ahp.count - 1;

        ahp.judgement[row][column] *= 9;
        ahp.judgement[column][row] /= 9;
        require(sx_ahp_solve(&ahp) == 0);
        assert_true(ahp.worst_row == row && ahp.worst_column == column &&
                    ahp.consistency_ratio > 0.01);
        assert_near(ahp.implied, truth[row] / truth[column], 1e-9);
    }
}

TEST(faulty_models_are_refused_with_the_cause)
{
    static const char *const cases[][2] = {
        {"[s]\na/b=9\nb/c=9\nc/a=9", "inconsistent"},
        {"[s]\na/b=2\nb/c=2", "lacks the judgement 'a / c'"},
        {"[s]\na/b=12", "line 2: 'a/b' must be from 1/9 to 9"},
        {"[s]\na=1\nb/c=2", "both judgements and weights"},
        {"[s]\na=1\nA=2", "twice"},
        {"[s]\na=1\n[a]\ns=1", "member of itself"},
        {"[s]\na=1\n[b]\nc=1", "no group has [b]"},
        {"[s]\na=1\n[s: gpu]\na=1", "cpu or io"},
        {"# nothing\n", "no weights"},
    };
    static struct sx_ahp_model model;

    for (int i = 0; i < SX_COUNT(cases); i++) {
        struct sx_error err = {""};

        if (sx_ahp_model_parse(&model, cases[i][0], &err) == 0 || !strstr(err.text, cases[i][1]))
            fail_msg("case %d gave '%s'", i, err.text);
    }
}

TEST(kmeans_sorts_the_papers_eight_jobs)
{
    static const struct sx_kmeans_point points[] = {{1.662, 0.001}, {1.662, 0.001}, {1.834, 0.003},
                                                    {4.699, 0.018}, {1.519, 0.002}, {1.598, 0.002},
                                                    {4.312, 0.020}, {1.941, 0.001}};
    struct sx_kmeans_clusters clusters = sx_kmeans(points, SX_COUNT(points));

    for (int i = 0; i < SX_COUNT(points); i++) {
        assert_int_equal(sx_kmeans_class(&clusters, points[i]),
                         i == 3 || i == 6 ? SX_CLASS_IO : SX_CLASS_CPU);
        assert_int_equal(sx_kmeans_class(sx_kmeans_reference(), points[i]),
                         sx_kmeans_class(&clusters, points[i]));
    }
    assert_near(clusters.centre[SX_CLASS_IO].idle, 4.5055, 1e-9);
}

TEST(dates_read_in_each_spelling_or_not_at_all)
{
    static const char *const same[] = {"2025-03-14 15:04:05", "2025/03/14 15:04:05",
                                       "14.03.2025 15:04:05", "3/14/2025 3:04:05 PM",
                                       "14/03/25 15:04:05"};
    double iso, other;

    require(sx_value_date("2025-03-14T15:04:05", &iso) && iso > 1.7e9);
    for (int i = 0; i < SX_COUNT(same); i++)
        assert_true(sx_value_date(same[i], &other) && other == iso);
    assert_true(sx_value_date("03/04/2025 15:04:05", &other) && isnan(other));
    assert_false(sx_value_date("2025-13-01T00:00:00", &other));
}

TEST(a_time_with_an_offset_is_the_same_in_any_zone)
{
    static const char *const same[] = {"2025-03-14T15:04:05Z", "2025-03-14T16:04:05+0100",
                                       "2025-03-14T10:04:05-05:00", "2025-03-14 20:34:05 +0530",
                                       "2025-03-14T12:04:05.250-03"};
    double seconds;

    for (int i = 0; i < SX_COUNT(same); i++)
        assert_true(sx_value_date(same[i], &seconds) && seconds == 1741964645);
}

enum {
    JOB_NODES = 4,
    JOB_SECONDS = 20
};

/* Adds a step whose tasks are spread at random, and what it takes on each node in each second. */
static void add_random_step(struct sx_acct_jobs *jobs, int nodes,
                            double used[JOB_NODES][JOB_SECONDS], uint64_t *random)
{
    struct sx_acct_row row = sx_acct_row_blank(2);
    int width = 1 + sx_random_below(random, nodes), first = sx_random_below(random, nodes);
    int start = sx_random_below(random, JOB_SECONDS);
    int end = start + 1 + sx_random_below(random, JOB_SECONDS - start);
    double total = 0;

    row.id = "1";
    row.step = true;
    row.tasks = width + sx_random_below(random, 6);
    for (int task = 0; task < row.tasks; task++) {
        int node = (first + (task < width ? task : sx_random_below(random, width))) % nodes;
        double bytes = 1073741824.0 * (1 + sx_random_below(random, 8));

        for (int second = start; second < end; second++)
            used[node][second] += bytes;
        total += bytes;
        row.max_rss = fmax(row.max_rss, bytes);
    }
    row.used_memory = sx_random_below(random, 2) ? total : NAN;
    row.node_count = sx_random_below(random, 4) ? (double)width : NAN;
    if (sx_random_below(random, 4)) {
        row.start = start;
        row.end = end;
    }
    require(sx_acct_jobs_add(jobs, &row, NULL) == 0);
}

TEST(lower_memory_covers_the_fullest_node_however_steps_are_spread)
{
    uint64_t random = 3;
    int lowered = 0;

    for (int round = 0; round < 2000; round++) {
        struct sx_acct_jobs jobs = {0};
        struct sx_acct_row row = sx_acct_row_blank(1);
        struct sx_sizing_needs needs = {0};
        double used[JOB_NODES][JOB_SECONDS] = {{0}}, peak = 0;
        int nodes = 1 + sx_random_below(&random, JOB_NODES);

        row.id = "1";
        row.state = sx_acct_state_parse("COMPLETED");
        row.elapsed = JOB_SECONDS;
        row.node_count = nodes;
        row.memory = nodes * 256 * 1073741824.0;
        require(sx_acct_jobs_add(&jobs, &row, NULL) == 0);
        for (int steps = sx_random_below(&random, 4); steps >= 0; steps--)
            add_random_step(&jobs, nodes, used, &random);
        require(sx_acct_jobs_finish(&jobs) == 0);
        for (int node = 0; node < nodes; node++)
            for (int second = 0; second < JOB_SECONDS; second++)
                peak = fmax(peak, used[node][second]);
        sx_sizing_needs_add(&needs, jobs.items);

        double memory = sx_sizing_lower(jobs.items, &needs).memory;

        assert_true(sx_acct_job_node_memory(jobs.items) >= peak && !(memory <= peak));
        lowered += !isnan(memory);
        sx_acct_jobs_clear(&jobs);
    }
    assert_true(lowered > 1500);
}

enum {
    TASKS = 64,
    NODES = 8,
    ARRAYS = 400
};

struct array {
    struct sx_acct_job jobs[TASKS];
    const struct sx_acct_job *tasks[TASKS];
    bool heavy[TASKS];
    int node[TASKS];
};

/* Each task goes to the node that is free first, or else to any. */
static void generate(struct array *array, const char *const *names, const double *slowdown,
                     int heavies, uint64_t *random)
{
    double busy[NODES] = {0};
    bool queued = sx_random_below(random, 2);

    memset(array, 0, sizeof(*array));
    for (int i = 0; i < heavies; i++)
        array->heavy[sx_random_below(random, TASKS)] = true;
    for (int t = 0; t < TASKS; t++) {
        int node = sx_random_below(random, NODES);

        for (int n = 0; queued && n < NODES; n++)
            node = busy[n] < busy[node] ? n : node;

        double seconds = round(600 * slowdown[node] * (array->heavy[t] ? 4 : 1) *
                               (1 + 0.1 * sx_random_normal(random)));

        busy[node] += seconds;
        array->jobs[t] = (struct sx_acct_job){.nodes = names[node],
                                              .state = "",
                                              .task = t,
                                              .outcome = SX_SUCCEEDED,
                                              .elapsed_s = seconds,
                                              .peak_memory_bytes = NAN,
                                              .io_bytes = NAN};
        array->tasks[t] = &array->jobs[t];
        array->node[t] = node;
    }
}

static bool diagnosed_exactly(const struct array *array, enum sx_skew_cause cause, int slow)
{
    struct sx_skew skew;

    require(sx_skew_diagnose(&skew, array->tasks, TASKS, NULL) == 0);

    bool exact = skew.cause == cause;

    for (int i = 0; i < TASKS; i++) {
        int task = skew.tasks[i].job->task;

        exact &= skew.tasks[i].heavy == array->heavy[task] &&
                 skew.tasks[i].on_slow_node == (array->node[task] == slow);
    }
    free(skew.tasks);
    return exact;
}

TEST(generated_arrays_are_diagnosed_exactly)
{
    static const char *const names[NODES] = {"n1", "n2", "n3", "n4", "n5", "n6", "n7", "n8"};
    static struct array array;
    uint64_t random = 1;

    for (int cause = SX_SKEW_NONE; cause <= SX_SKEW_BOTH; cause++) {
        int exact = 0;

        for (int i = 0; i < ARRAYS; i++) {
            double slowdown[NODES] = {1, 1, 1, 1, 1, 1, 1, 1};
            int slow = cause & SX_SKEW_NODE ? sx_random_below(&random, NODES) : -1;

            if (slow >= 0)
                slowdown[slow] = 2;
            generate(&array, names, slowdown,
                     cause & SX_SKEW_DATA ? 2 + sx_random_below(&random, 4) : 0, &random);
            exact += diagnosed_exactly(&array, cause, slow);
        }
        print_message("# %s: %d of %d exact\n", sx_skew_cause_names[cause], exact, ARRAYS);
        assert_true(exact >= 0.95 * ARRAYS);
    }
}

TEST(slower_types_are_no_fault)
{
    static const char *const named[NODES] = {"new1", "new2", "new3", "new4",
                                             "new5", "mid1", "mid2", "old1"};
    static const char *const unnamed[NODES] = {"n1", "n2", "n3", "n4", "n5", "n6", "n7", "n8"};
    static struct array array;
    uint64_t random = 2;
    int quiet = 0;

    for (int i = 0; i < ARRAYS; i++) {
        generate(&array, i % 2 ? named : unnamed,
                 i % 2 ? (double[]){1, 1, 1, 1, 1, 1.7, 1.7, 3}
                       : (double[]){1, 2, 1, 2, 1, 2, 1, 2},
                 0, &random);
        quiet += diagnosed_exactly(&array, SX_SKEW_NONE, -1);
    }
    assert_true(quiet >= 0.97 * ARRAYS);
}
