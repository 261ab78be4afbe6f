#include "test.h"

#include "acct/sweep.h"

#define START 1e9

TEST(a_sweep_waits_for_slurmctld_and_its_nodes)
{
    struct sx_sweep_input input = {.now = START, .mark = START - 100, .listening_since = START};
    struct sx_sweep sweep = {0};

    input.knows_nodes = true;
    sx_sweep_begin(&sweep, &input);
    assert_true(sweep.from == 0);
    input.knows_nodes = false;
    input.last_contact = START;
    sx_sweep_begin(&sweep, &input);
    assert_true(sweep.from == 0);
    /* A site without the sched plugin never sends them. */
    input.now += 10;
    sx_sweep_begin(&sweep, &input);
    assert_true(sweep.from == input.mark && sweep.to > START && sweep.to < input.now);
}

/* Whatever fails, windows leave no gap, and the mark passes only what four sweeps have read. */
TEST(the_mark_moves_only_over_times_that_were_read_again_later)
{
    uint64_t random = 1;
    struct sx_sweep_input input = {.now = START, .cutoff = START - 30 * 86400, .knows_nodes = true};
    struct sx_sweep sweep = {0};
    double read_to = 0, ends[4] = {0}; /* of the latest sweeps */
    int moves = 0;

    for (int step = 0; step < 5000; step++) {
        input.last_contact = input.now += 1 + sx_random_below(&random, 20);
        input.reports_may_be_lost = sx_random_below(&random, 100) == 0;
        if (sweep.from == 0) {
            sx_sweep_begin(&sweep, &input);
            read_to = fmax(input.mark, input.cutoff);
        }
        if (sweep.from == 0)
            continue;
        assert_true(sweep.from == read_to && sweep.to > sweep.from && sweep.to < input.now);

        int jobs = sx_random_below(&random, 5) ? sx_random_below(&random, 8000) : -1;

        read_to = jobs < 0 ? read_to : sweep.to;

        double mark = sx_sweep_advance(&sweep, jobs, input.now);

        if (sweep.from == 0) {
            memmove(ends + 1, ends, 3 * sizeof(*ends));
            ends[0] = read_to;
        }
        if (mark > 0) {
            assert_true(mark > input.mark && mark <= ends[3] && mark <= input.now - 600);
            input.mark = mark;
            moves++;
        }
    }
    assert_true(moves > 20);
}
