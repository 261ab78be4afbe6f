#include "logs.h"

#include "replay/verdict.h"

enum {
    ARRAYS = 12,
    TASKS = 10
};

struct site {
    double slowdown; /* of every second slot */
    double spread;   /* of the tasks' log work */
    int slots;
};

/* Arrays that each have the slots to themselves, and take them in order. */
static void add_arrays(struct sx_job_log *log, struct site site)
{
    uint64_t random = 1;

    log->shows_arrays = true;
    for (int a = 0; a < ARRAYS; a++) {
        double free_at[TASKS] = {0};

        for (int t = 0; t < TASKS; t++) {
            struct sx_logged_job *job = add_job(log, 1, 1e5 * a, 0);
            double work = 300 * exp(site.spread * (2 * sx_random_unit(&random) - 1));
            int slot = 0;

            for (int s = 1; s < site.slots; s++)
                slot = free_at[s] < free_at[slot] ? s : slot;
            job->array_id = a + 1;
            job->task = t;
            job->node_list = slot % 2 ? "old1" : "new1";
            set_run(job, free_at[slot], round(work * (slot % 2 ? site.slowdown : 1)));
            free_at[slot] += job->seconds;
        }
    }
}

static struct sx_verdict estimate(struct sx_job_log *log, struct sx_replay_gain *gain)
{
    sx_job_log_sort(log);

    uint8_t *selection = sx_replay_select(log);
    struct sx_replay_summary summary = {.counted = log->count};

    require(selection);
    assert_int_equal(
        sx_replay_gain_estimate(log, selection, &(struct sx_replay_gain_options){0}, gain), 0);
    free(selection);
    sx_job_log_clear(log);
    return sx_verdict_of(&summary, gain);
}

static enum sx_verdict_level judge(struct site site, struct sx_replay_gain *gain)
{
    struct sx_job_log log = {0};

    add_arrays(&log, site);
    return estimate(&log, gain).planning;
}

TEST(like_tasks_on_like_nodes_gain_little)
{
    struct sx_replay_gain gain;

    assert_int_equal(judge((struct site){.slowdown = 1, .spread = 0.05, .slots = 4}, &gain),
                     SX_VERDICT_LITTLE);
    assert_near(gain.planned.job_share, 1, 0);
    assert_near(gain.speed_ratio, 1, 0);
    assert_near(gain.by_sizes, 0, 0.03);
}

TEST(unlike_tasks_gain_only_by_their_sizes)
{
    struct sx_replay_gain gain;

    assert_int_equal(judge((struct site){.slowdown = 1, .spread = 1.5, .slots = 4}, &gain),
                     SX_VERDICT_POSSIBLE);
    assert_near(gain.speed_ratio, 1, 0);
}

TEST(unlike_nodes_gain_by_history)
{
    struct sx_replay_gain gain;

    assert_int_equal(judge((struct site){.slowdown = 5, .spread = 0.05, .slots = 8}, &gain),
                     SX_VERDICT_GAIN);
    assert_near(gain.speed_ratio, 5, 0.2);
}

TEST(each_job_has_its_reason)
{
    struct sx_job_log log = {.shows_arrays = true};
    struct sx_replay_gain gain;

    for (int i = 0; i < 1000; i++)
        add_job(&log, 1, 100 * i, 10)->nodes = 2;
    for (int i = 0; i < 5; i++) {
        add_job(&log, 2, 2e5 + 100 * i, 10);
        add_job(&log, 3, 2e5 + 100 * i, 10)->deferred = true;
        add_job(&log, 4, 2e5 + 100 * i, 10)->of_workflow = true;
        add_job(&log, 5, 2e5 + i, 10);
        add_job(&log, 6, 2e5 + i, 10)->pilot = true;

        struct sx_logged_job *job = add_job(&log, 7, 2e5 + i, 10);

        job->cpus = 4;
        job->nodes = NAN;
    }
    assert_int_equal(estimate(&log, &gain).planning, SX_VERDICT_LITTLE);
    assert_near(gain.by_reason[SX_PLANNING_SEVERAL_NODES].jobs, 1000 - 103, 0);
    assert_near(gain.by_reason[SX_PLANNING_ALONE].jobs, 10, 0);
    assert_near(gain.by_reason[SX_PLANNING_DEFERRED].jobs, 5, 0);
    assert_near(gain.by_reason[SX_PLANNING_WORKFLOW].jobs, 5, 0);
    assert_near(gain.by_reason[SX_PLANNING_LOOP].jobs, 5, 0);
    assert_near(gain.by_reason[SX_PLANNING_UNKNOWN_NODES].jobs, 5, 0);
    assert_near(gain.planned.jobs, 10, 0);
    assert_near(gain.unknown.cpu_hours, 5 * (10 + 40) / 3600.0, 1e-9);
}

TEST(the_verdict_warns_of_advice_that_kills_and_of_plans_that_lose)
{
    struct sx_replay_summary summary = {.counted = 1000,
                                        .time_advice = {.freed_share = 0.3, .killed_share = 0.01}};
    struct sx_replay_gain gain = {.unknown.cpu_share = 0.5};

    assert_int_equal(sx_verdict_of(&summary, &gain).planning, SX_VERDICT_UNKNOWN);
    assert_non_null(strstr(sx_verdict_of(&summary, &gain).text, "freed 30%"));
    summary.time_advice.killed_share = 0.05;
    assert_non_null(strstr(sx_verdict_of(&summary, &gain).text, "not safe here"));
    gain.by_history = -0.2;
    assert_non_null(strstr(sx_verdict_of(&summary, &gain).text, "20% later"));
}
