#include "test.h"

#include "score/sizing.h"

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
        row.state = SX_STATE_COMPLETED;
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
