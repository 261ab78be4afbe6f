#include "test.h"

#include "advice/evidence.h"
#include "advice/indexes.h"
#include "advice/limit.h"
#include "advice/message.h"

#define MIB 1048576.0

enum {
    FAST,
    SLOW,
    MOST_RUNS = 64
};

/* One fast node and two slow ones, idle. */
static const struct sx_node_group idle[] = {
    {1, "fast", .features = "fast", .partitions = "main", .gres = "", .nodes = 1, .cpus = 2,
     .gpus = 2, .memory_bytes = 8000 * MIB, .price = NAN, .free_cpus = 2, .free_gpus = 2,
     .free_bytes = 8000 * MIB, .idle_nodes = 1, .total_free_cpus = 2},
    {2, "slow", .features = "slow", .partitions = "main", .gres = "", .nodes = 2, .cpus = 2,
     .gpus = 2, .memory_bytes = 8000 * MIB, .price = NAN, .free_cpus = 2, .free_gpus = 2,
     .free_bytes = 8000 * MIB, .idle_nodes = 2, .total_free_cpus = 4},
};

/* A job with generous limits, its history, and what it is told. */
struct job {
    struct sx_node_group groups[2];
    struct sx_job_request request;
    struct sx_past_run runs[MOST_RUNS];
    int count;
    struct sx_type_estimate estimates[2];
    struct sx_kind_profile profile;
    struct sx_ranking ranking;
    struct sx_suggestion suggestion;
    char options[SX_MAX_ADVICE_TEXT], message[SX_MAX_ADVICE_TEXT];
};

static struct job job;

/* The runs are added oldest first. */
static struct sx_past_run *add_run(int64_t id, int task, enum sx_run_end end, double seconds)
{
    memmove(job.runs + 1, job.runs, job.count++ * sizeof(*job.runs));
    job.runs[0] = (struct sx_past_run){id,
                                       1,
                                       task,
                                       1,
                                       FAST,
                                       .end = end,
                                       .seconds = seconds,
                                       .input_bytes = NAN,
                                       .peak_bytes = 60 * MIB};
    return job.runs;
}

/* It takes 40 s on fast and 160 s on slow, and 60 MiB. */
static void begin(int completed)
{
    job = (struct job){{idle[FAST], idle[SLOW]},
                       {"main", "", "", 1, 1, .memory = 4000 * MIB, .limit = 36000,
                        .deadline_s = NAN, .input_bytes = NAN, .indexes = "", .task_cpus = 1,
                        .memory_per = SX_MEMORY_PER_NODE, .min_time_s = NAN, .max_time_s = NAN,
                        .max_memory_bytes = NAN}};
    for (int type = FAST; type <= SLOW; type++) {
        double time = type == FAST ? 40 : 160, memory = 60 * MIB;

        job.estimates[type] = (struct sx_type_estimate){idle[type].type,
                                                        3,
                                                        {time, time, time, time},
                                                        {memory, memory, memory, memory},
                                                        0.1,
                                                        true};
    }
    for (int i = 0; i < completed; i++)
        add_run(i + 1, -1, SX_END_COMPLETED, 40);
}

static void weigh(int64_t variant)
{
    job.profile = (struct sx_kind_profile){
        {1, 1, variant}, .input_bytes = NAN, .estimates = job.estimates, 2};
    for (int i = 0; i < job.count; i++)
        job.runs[i].no_op = job.runs[i].recent = false;
    require(sx_evidence_summarize(&job.profile, job.runs, job.count) == 0);
}

static const char *judge(void)
{
    sx_ranking_make(&job.ranking, &job.profile, job.groups, 2, &job.request, SX_AIM_SOONEST);
    job.suggestion = sx_suggestion_make(&job.ranking, true);
    sx_suggestion_format(&job.suggestion, job.options);
    sx_advice_message(&job.ranking, &(struct sx_advice_action){0}, job.message);
    return job.options;
}

static const char *ask(void)
{
    weigh(1);
    return judge();
}

#define BOUND "--constraint=fast --time=0:03:00 --mem=130M"
#define UNBOUND "--time=0:05:00 --mem=130M"

TEST(three_runs_of_the_same_work_lower_a_limit_and_two_do_not)
{
    begin(2);
    assert_string_equal(ask(), "--constraint=fast");
    begin(3);
    assert_string_equal(ask(), BOUND);
    assert_string_equal(job.message, "sextant: soonest done on fast: about 40.0 s (from 3 runs)\n"
                                     "sextant: ask for " BOUND " (smaller limits start sooner)");
}

static void assert_only_a_guess(void)
{
    assert_string_equal(job.options, "");
    assert_int_equal(job.ranking.evidence, SX_MATCH_SIMILAR);
    assert_string_equal(
        job.message,
        "sextant: about 40.0 s to 2 min 40 s, by node type (a guess from similar jobs)");
}

TEST(a_similar_job_gets_a_guess_and_no_lower_limit)
{
    begin(9);
    weigh(0);
    judge();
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
    job.request.limit = 60;
    weigh(0);
    assert_string_equal(judge(), "--time=0:05:00");
    assert_non_null(strstr(job.message, "(it may run out of time)"));
}

TEST(runs_on_another_input_are_no_repeats)
{
    begin(3);
    for (int i = 0; i < 3; i++)
        job.runs[i].input_bytes = 1e6;
    job.request.input_bytes = 1e6;
    assert_string_equal(ask(), BOUND);
    job.request.input_bytes = add_run(4, -1, SX_END_COMPLETED, 400)->input_bytes = 1e7;
    assert_string_equal(ask(), "--constraint=fast");
}

TEST(each_index_of_an_array_must_have_repeated)
{
    static const struct {
        const char *indexes, *options;
    } cases[] = {{"0-6:2", UNBOUND}, {"2,4%1", UNBOUND}, {"0-6", ""}, {"8", ""}, {"", ""}};

    begin(0);
    for (int i = 0; i < 12; i++)
        add_run(1 + i / 4, i % 4 * 2, SX_END_COMPLETED, 40);
    add_run(4, 8, SX_END_COMPLETED, 40);
    for (int i = 0; i < SX_COUNT(cases); i++) {
        job.request.indexes = cases[i].indexes;
        assert_string_equal(ask(), cases[i].options);
    }
}

TEST(runs_that_did_nothing_are_no_evidence)
{
    begin(1);
    for (int i = 0; i < 5; i++)
        add_run(2 + i, -1, SX_END_COMPLETED, 0.4)->type = i % 2;
    assert_string_equal(ask(), "--constraint=fast");
    for (int i = 0; i < job.count; i++) {
        assert_int_equal(job.runs[i].recent, i == 5);
        assert_int_equal(isnan(sx_evidence_memory(&job.runs[i])) != 0, i != 5);
    }
    /* A node that is twelve times as fast has still done the work. */
    begin(3);
    add_run(4, -1, SX_END_COMPLETED, 480)->type = SLOW;
    assert_string_equal(ask(), BOUND);
}

TEST(a_limit_that_was_hit_is_never_named_again)
{
    begin(3);
    add_run(4, -1, SX_END_TIMEOUT, 600);
    add_run(5, -1, SX_END_OUT_OF_MEMORY, 40)->peak_bytes = 500 * MIB;
    assert_string_equal(ask(), "--constraint=fast");
    for (int i = 0; i < 3; i++)
        add_run(6 + i, -1, SX_END_COMPLETED, 110);
    assert_string_equal(ask(), "--constraint=fast --time=0:20:00 --mem=1000M");
}

TEST(a_failure_at_the_memory_limit_raises_it)
{
    begin(0);
    add_run(1, -1, SX_END_FAILED, 10)->peak_bytes = 170 * MIB;
    assert_string_equal(ask(), "");
    job.request.memory = 160 * MIB;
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
    job.request.cpus = job.request.task_cpus = 2;
    job.request.memory_per = SX_MEMORY_PER_CPU;
    assert_string_equal(ask(), "--constraint=fast --time=0:03:00 --mem-per-cpu=62M");
    job.request.nodes = 0; /* either task may hold it all, on a node of its own */
    job.request.task_cpus = 1;
    assert_string_equal(ask(), "--constraint=fast --time=0:03:00 --mem-per-cpu=92M");
    begin(3);
    job.request.gpus = 2;
    job.request.memory_per = SX_MEMORY_PER_GPU;
    assert_string_equal(ask(), "--constraint=fast --time=0:03:00 --mem-per-gpu=62M");
}

TEST(no_limit_is_above_what_slurm_would_grant)
{
    begin(3);
    job.request.constraint = "slow";
    job.request.limit = 120;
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
    assert_string_equal(ask(), UNBOUND);
    assert_null(strstr(job.message, "fast"));
    begin(3);
    job.groups[FAST].reserved_nodes = 1;
    assert_string_equal(ask(), UNBOUND);
    assert_null(strstr(job.message, "fast"));
    begin(3);
    job.groups[SLOW].nodes = 0; /* they may come back before the job starts */
    assert_string_equal(ask(), UNBOUND);
    begin(3);
    job.request.partitions = "main,other";
    assert_string_equal(ask(), UNBOUND);
}

TEST(a_constraint_is_named_only_where_it_costs_no_waiting)
{
    begin(3);
    job.request.dependent = true;
    assert_string_equal(ask(), UNBOUND);
    begin(3);
    job.request.burst = 3;
    assert_string_equal(ask(), UNBOUND);
    begin(3);
    weigh(1);
    job.profile.burst = 8;
    assert_string_equal(judge(), BOUND);
    job.profile.burst = 12;
    assert_string_equal(judge(), UNBOUND);
    for (int wait = 30; wait <= 3000; wait *= 100) {
        begin(3);
        job.groups[FAST].free_cpus = 0;
        job.groups[FAST].next_free_s = job.groups[FAST].next_idle_s = wait;
        assert_string_equal(ask(), UNBOUND);
    }
    begin(3);
    job.estimates[SLOW].measured = false;
    job.estimates[SLOW].log_se = 0.8;
    assert_string_equal(ask(), UNBOUND);
    begin(3); /* its input has grown unseen, so its runs do not compare types */
    add_run(4, -1, SX_END_COMPLETED, 150);
    assert_string_equal(ask(), UNBOUND);
}

TEST(a_burst_is_jobs_side_by_side_and_those_that_follow_them)
{
    static const struct sx_interval in_turn[] = {{20, 29.5}, {10, 20.4}, {0, 9.5}},
                                    waves[] = {{100, 108}, {18, 26}, {18, 26}, {9, 17},
                                               {9, 17},    {0, 8},   {0, 8}};

    assert_int_equal(sx_evidence_burst(in_turn, SX_COUNT(in_turn)), 1);
    assert_int_equal(sx_evidence_burst(waves, SX_COUNT(waves)), 6);
}

TEST(indexes_read_as_sbatch_reads_them)
{
    static const char *const cases[][2] = {
        {"", "-1 "},   {"3", "3 "}, {"0-6:3,9%2", "0 3 6 9 "}, {"[1-2]", "1 2 "}, {"5-1", ""},
        {"1-9:0", ""}, {"x", ""}};
    struct sx_input_size items[] = {{0, 10}, {1, 30}, {2, 20}};
    struct sx_input_sizes sizes = {false, items, SX_COUNT(items)};

    for (int i = 0; i < SX_COUNT(cases); i++) {
        struct sx_index_list indexes = sx_index_list_begin(cases[i][0]);
        char text[64] = "";

        for (int index, used = 0; sx_index_list_next(&indexes, &index);)
            used += snprintf(text + used, sizeof(text) - used, "%d ", index);
        assert_string_equal(text, cases[i][1]);
    }
    assert_near(sx_index_list_largest_input("0,2", &sizes), 20, 0);
    sizes.relative = true;
    assert_near(sx_index_list_largest_input("7-8", &sizes), 30, 0);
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
            enum sx_run_end end =
                sx_random_below(&random, 3) ? SX_END_COMPLETED : sx_random_below(&random, 5);
            double seconds = 60 + 3000 * sx_random_unit(&random);

            add_run(100 - i, -1, end, seconds);
            timeout = end == SX_END_TIMEOUT ? fmax(timeout, seconds) : timeout;
            repeats = end == SX_END_TIMEOUT || end == SX_END_OUT_OF_MEMORY
                          ? 0
                          : repeats + (end == SX_END_COMPLETED);
        }
        job.request.limit = 60 * (1 + sx_random_below(&random, 300));
        job.request.max_time_s = job.request.limit + 60 * sx_random_below(&random, 10);
        job.request.signal_lead_s = sx_random_below(&random, 600);
        ask();

        double named = job.suggestion.time.value;

        assert_false(named > job.request.max_time_s);
        if (named < job.request.limit) {
            lowered++;
            assert_true(repeats >= 3 && named > 1.9 * timeout &&
                        named >= 160 + job.request.signal_lead_s);
        }
    }
    assert_true(lowered > 300);
}
