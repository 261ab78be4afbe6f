#include "logs.h"

#include "replay/replay.h"

enum {
    JOBS = 240,
    SEEDS = 8,
    TICK_S = 600, /* all times are multiples of it, so that many events tie */
    CPUS = 16,
};

static double ticks(uint64_t *random, int below)
{
    return TICK_S * sx_random_below(random, below);
}

static void draw_outcome(struct sx_logged_job *job, uint64_t *random)
{
    job->peak_bytes = 1e8 * (1 + sx_random_below(random, 30));
    if (sx_random_below(random, 8) == 0)
        job->state = SX_STATE_FAILED;
}

static void draw_job(struct sx_job_log *log, double submit, uint64_t *random)
{
    struct sx_logged_job *job = add_job(log, sx_random_below(random, 3), submit, 0);

    job->name_hash = sx_random_below(random, 3);
    job->request.cpus = job->cpus = 1 + 3 * sx_random_below(random, 2);
    job->request.time_limit_s = sx_random_below(random, 4) ? 86400 : 3 * TICK_S;
    set_run(job, ticks(random, 4), fmin(ticks(random, 5), job->request.time_limit_s));
    draw_outcome(job, random);
    if (sx_random_below(random, 10) == 0) {
        job->deferred = true;
        job->eligible = job->start;
    }
}

static void draw_log(struct sx_job_log *log, uint64_t seed, int count)
{
    double submit = 0;

    *log = (struct sx_job_log){.machine_cpus = CPUS};
    for (int i = 0; i < count; i++)
        draw_job(log, submit += ticks(&seed, 2), &seed);
}

/* Draws anew all that had not happened before that time, and adds later jobs. */
static void change_future(struct sx_job_log *log, double now, uint64_t random)
{
    for (struct sx_logged_job *job = log->jobs; job < log->jobs + log->count; job++) {
        double start = job->start < now ? job->start : fmax(now, job->submit) + ticks(&random, 4);

        if (job->end < now)
            continue;
        set_run(job, start - job->submit, fmax(now - start, 0) + ticks(&random, 4));
        draw_outcome(job, &random);
        job->eligible = job->eligible >= now ? job->start : job->eligible;
        if (job->start >= now && sx_random_below(&random, 4) == 0) {
            job->state = SX_STATE_CANCELLED;
            job->eligible = job->eligible < now ? job->eligible : NAN;
            job->start = job->seconds = NAN;
        }
    }

    double last = log->jobs[log->count - 1].submit - EPOCH;

    for (int i = 0; i < JOBS / 4; i++)
        draw_job(log, last + TICK_S + ticks(&random, 20), &random);
}

static bool is_same(const struct sx_replay_answer *one, const struct sx_replay_answer *other)
{
    double a[sizeof(*one) / sizeof(double)], b[SX_COUNT(a)];

    memcpy(a, one, sizeof(a));
    memcpy(b, other, sizeof(b));
    for (int i = 0; i < SX_COUNT(a); i++)
        if (a[i] != b[i] && !(isnan(a[i]) && isnan(b[i])))
            return false;
    return true;
}

static struct sx_replay_answer *replay(struct sx_job_log *log)
{
    sx_job_log_sort(log);

    struct sx_replay_answer *answers = sx_replay(log, NULL, NULL);

    require(answers);
    return answers;
}

/* How many answers, up to those of a certain time, differ if the log is changed from early_s
 * before that time on. */
static int count_changed(uint64_t seed, double early_s)
{
    struct sx_job_log log, changed;
    int kept = JOBS / 2 + 10 * (int)seed, count = 0;

    draw_log(&log, seed, JOBS);

    double now = log.jobs[kept].submit;

    while (kept < JOBS && log.jobs[kept].submit == now)
        kept++;
    draw_log(&changed, seed, kept);
    change_future(&changed, now - early_s, seed + SEEDS);

    struct sx_replay_answer *before = replay(&log), *after = replay(&changed);

    for (int i = 0; i < kept; i++)
        count += !is_same(&before[i], &after[i]);
    free(before);
    free(after);
    sx_job_log_clear(&log);
    sx_job_log_clear(&changed);
    return count;
}

TEST(changing_the_future_changes_no_earlier_answer)
{
    for (uint64_t seed = 0; seed < SEEDS; seed++)
        assert_int_equal(count_changed(seed, 0), 0);
}

/* So the test above would notice a replay that looked even one tick ahead. */
TEST(changing_the_last_moment_of_the_past_changes_answers)
{
    int count = 0;

    for (uint64_t seed = 0; seed < SEEDS; seed++)
        count += count_changed(seed, TICK_S) > 0;
    assert_true(count >= SEEDS / 2);
}

TEST(the_order_of_the_rows_changes_no_answer)
{
    struct sx_job_log log;
    uint64_t random = 1;

    draw_log(&log, 1, JOBS);

    struct sx_replay_answer *before = replay(&log);

    for (int i = JOBS - 1; i > 0; i--) {
        struct sx_logged_job last = log.jobs[i], *other = &log.jobs[sx_random_below(&random, i)];

        log.jobs[i] = *other;
        *other = last;
    }

    struct sx_replay_answer *after = replay(&log);

    for (int i = 0; i < JOBS; i++)
        assert_true(is_same(&before[i], &after[i]));
    free(before);
    free(after);
    sx_job_log_clear(&log);
}

TEST(a_cluster_learns_nothing_from_another)
{
    static const char *const clusters[] = {"a", "b"};
    struct sx_job_log log = {0};

    for (int i = 0; i < 20; i++)
        add_job(&log, 1, 1000 * i, 100)->cluster = clusters[i / 10];

    struct sx_replay_answer *answers = replay(&log);

    assert_near(answers[9].last_three_runtime_s, 100, 0);
    assert_near(answers[10].last_three_runtime_s, 86400, 0);
    assert_near(answers[10].runtime_p50_s, answers[0].runtime_p50_s, 0);
    free(answers);
    sx_job_log_clear(&log);
}
