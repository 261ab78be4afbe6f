#include "fixture.h"

#define CONSTRAINED "--constraint=fast --time=0:03:00 --mem=130M"
#define UNCONSTRAINED "--time=0:05:00 --mem=130M"

TEST(three_runs_of_the_same_work_lower_a_limit_and_two_do_not)
{
    begin(2);
    assert_string_equal(ask(), "--constraint=fast");
    begin(3);
    assert_string_equal(ask(), CONSTRAINED);
    assert_string_equal(job.message,
                        "sextant: soonest done on fast: about 40.0 s (from 3 runs)\n"
                        "sextant: ask for " CONSTRAINED " (smaller limits start sooner)");
}

static void assert_only_a_guess(void)
{
    assert_string_equal(job.suggestion.options, "");
    assert_int_equal(job.ranking.evidence, SX_MATCH_SIMILAR);
    assert_string_equal(
        job.message,
        "sextant: about 40.0 s to 2 min 40 s, by node type (a guess from similar jobs)");
}

TEST(a_similar_job_gets_a_guess_and_no_lower_limit)
{
    begin(9);
    summarize(0);
    rank();
    assert_only_a_guess();
    begin(9);
    job.request.opaque = true;
    ask();
    assert_only_a_guess();
    begin(9);
    job.request.input_bytes = 1e9;
    ask();
    assert_only_a_guess();
}

TEST(a_similar_job_is_still_warned_of_a_low_limit)
{
    begin(1);
    job.request.resources.time_limit_s = 60;
    summarize(0);
    assert_string_equal(rank(), "--time=0:05:00");
    assert_non_null(strstr(job.message, "(it may run out of time)"));
}

TEST(runs_on_another_input_are_no_repeats)
{
    begin(3);
    for (int i = 0; i < 3; i++)
        job.runs[i].run.input_bytes = 1e6;
    job.request.input_bytes = 1e6;
    assert_string_equal(ask(), CONSTRAINED);
    job.request.input_bytes = add_run(4, -1, SX_STATE_COMPLETED, 400)->input_bytes = 1e7;
    assert_string_equal(ask(), "--constraint=fast");
}

TEST(each_index_of_an_array_must_have_repeated)
{
    static const struct {
        const char *indexes, *options;
    } cases[] = {
        {"0-6:2", UNCONSTRAINED}, {"2,4%1", UNCONSTRAINED}, {"0-6", ""}, {"8", ""}, {"", ""}};

    begin(0);
    for (int i = 0; i < 12; i++)
        add_run(1 + i / 4, i % 4 * 2, SX_STATE_COMPLETED, 40);
    add_run(4, 8, SX_STATE_COMPLETED, 40);
    for (int i = 0; i < SX_COUNT(cases); i++) {
        job.request.indexes = cases[i].indexes;
        assert_string_equal(ask(), cases[i].options);
    }
}

TEST(runs_that_did_nothing_are_no_evidence)
{
    begin(1);
    for (int i = 0; i < 5; i++)
        add_run(2 + i, -1, SX_STATE_COMPLETED, 0.4)->type = i % 2 ? "slow" : "fast";
    assert_string_equal(ask(), "--constraint=fast");
    for (int i = 0; i < job.count; i++) {
        assert_int_equal(job.runs[i].recent, i == 5);
        assert_int_equal(isnan(sx_evidence_memory(&job.runs[i])) != 0, i != 5);
    }
    /* A node that is twelve times as fast has still done the work. */
    begin(3);
    add_run(4, -1, SX_STATE_COMPLETED, 480)->type = "slow";
    assert_string_equal(ask(), CONSTRAINED);
}

TEST(a_limit_that_was_hit_is_never_named_again)
{
    begin(3);
    add_run(4, -1, SX_STATE_TIMEOUT, 600);
    add_run(5, -1, SX_STATE_OUT_OF_MEMORY, 40)->peak_bytes = 500 * MIB;
    assert_string_equal(ask(), "--constraint=fast");
    for (int i = 0; i < 3; i++)
        add_run(6 + i, -1, SX_STATE_COMPLETED, 110);
    assert_string_equal(ask(), "--constraint=fast --time=0:20:00 --mem=1000M");
}

TEST(a_failure_at_the_memory_limit_raises_it)
{
    begin(0);
    add_run(1, -1, SX_STATE_FAILED, 10)->peak_bytes = 170 * MIB;
    assert_string_equal(ask(), "");
    job.request.resources.memory_bytes = 160 * MIB;
    assert_string_equal(ask(), "--mem=340M");
    assert_non_null(strstr(job.message, "(it may run out of memory)"));
}

TEST(options_allow_for_the_rest_of_the_request)
{
    begin(3);
    job.request.signal_lead_s = 300;
    assert_string_equal(ask(), "--constraint=fast --time=0:08:00 --mem=130M");
    job.request.min_time_s = 1800;
    assert_string_equal(ask(), "--constraint=fast --time=0:30:00 --mem=130M");
    begin(3);
    job.request.resources.cpus = job.request.task_cpus = 2;
    job.request.resources.memory_per = SX_MEMORY_PER_CPU;
    assert_string_equal(ask(), "--constraint=fast --time=0:03:00 --mem-per-cpu=62M");
    job.request.resources.nodes = NAN; /* either task may hold it all, on a node of its own */
    job.request.task_cpus = 1;
    assert_string_equal(ask(), "--constraint=fast --time=0:03:00 --mem-per-cpu=92M");
    begin(3);
    job.request.resources.gpus = 2;
    job.request.resources.memory_per = SX_MEMORY_PER_GPU;
    assert_string_equal(ask(), "--constraint=fast --time=0:03:00 --mem-per-gpu=62M");
}

TEST(no_limit_is_above_what_slurm_would_grant)
{
    begin(3);
    job.request.constraint = "slow";
    job.request.resources.time_limit_s = 120;
    job.request.max_time_s = 180;
    assert_string_equal(ask(), "--time=0:03:00 --mem=130M");
    job.request.max_time_s = 120;
    assert_string_equal(ask(), "--mem=130M");
    assert_non_null(strstr(job.message, "it may run out of time"));
}

TEST(a_type_is_named_only_if_the_job_can_use_it)
{
    begin(3);
    job.request.restricted = true;
    assert_string_equal(ask(), UNCONSTRAINED);
    assert_null(strstr(job.message, "fast"));
    begin(3);
    job.groups[FAST].reserved_nodes = 1;
    assert_string_equal(ask(), UNCONSTRAINED);
    assert_null(strstr(job.message, "fast"));
    begin(3);
    job.groups[SLOW].nodes = 0; /* they may come back before the job starts */
    assert_string_equal(ask(), UNCONSTRAINED);
    begin(3);
    job.request.partitions = "main,other";
    assert_string_equal(ask(), UNCONSTRAINED);
}

TEST(a_constraint_is_named_only_where_it_costs_no_waiting)
{
    begin(3);
    job.request.dependent = true;
    assert_string_equal(ask(), UNCONSTRAINED);
    begin(3);
    job.request.burst = 3;
    assert_string_equal(ask(), UNCONSTRAINED);
    begin(3);
    summarize(1);
    job.profile.burst = 8;
    assert_string_equal(rank(), CONSTRAINED);
    job.profile.burst = 12;
    assert_string_equal(rank(), UNCONSTRAINED);
    for (int wait = 30; wait <= 3000; wait *= 100) {
        begin(3);
        job.groups[FAST].free_cpus = 0;
        job.groups[FAST].next_free_s = job.groups[FAST].next_idle_s = wait;
        assert_string_equal(ask(), UNCONSTRAINED);
    }
    begin(3);
    job.estimates[SLOW].measured = false;
    job.estimates[SLOW].log_se = 0.8;
    assert_string_equal(ask(), UNCONSTRAINED);
    begin(3); /* its input has grown unseen, so its runs do not compare types */
    add_run(4, -1, SX_STATE_COMPLETED, 150);
    assert_string_equal(ask(), UNCONSTRAINED);
}

/* Whatever the history and the request. */
TEST(a_lower_limit_needs_repeats_and_exceeds_each_limit_that_was_hit)
{
    uint64_t random = 1;
    int lowered = 0;

    for (int round = 0; round < 3000; round++) {
        double timeout = 0;
        int repeats = 0;

        begin(0);
        for (int i = sx_random_below(&random, 8); i > 0; i--) {
            enum sx_state end = sx_random_below(&random, 3)
                                    ? SX_STATE_COMPLETED
                                    : sx_random_below(&random, SX_STATE_OUT_OF_MEMORY + 1);
            double seconds = 60 + 3000 * sx_random_unit(&random);

            add_run(100 - i, -1, end, seconds);
            timeout = end == SX_STATE_TIMEOUT ? fmax(timeout, seconds) : timeout;
            repeats = end == SX_STATE_TIMEOUT || end == SX_STATE_OUT_OF_MEMORY
                          ? 0
                          : repeats + (end == SX_STATE_COMPLETED);
        }
        job.request.resources.time_limit_s = 60 * (1 + sx_random_below(&random, 300));
        job.request.max_time_s =
            job.request.resources.time_limit_s + 60 * sx_random_below(&random, 10);
        job.request.signal_lead_s = sx_random_below(&random, 600);
        ask();

        double named = job.suggestion.time.value;

        assert_false(named > job.request.max_time_s);
        if (named < job.request.resources.time_limit_s) {
            lowered++;
            assert_true(repeats >= 3 && named > 1.9 * timeout &&
                        named >= 160 + job.request.signal_lead_s);
        }
    }
    assert_true(lowered > 300);
}
