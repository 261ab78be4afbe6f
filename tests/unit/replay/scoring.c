#include "logs.h"

#include "replay/baselines.h"
#include "replay/summary.h"

static struct sx_logged_job job_of(int64_t name, double limit_s, double cpus, double seconds)
{
    return (struct sx_logged_job){.name_hash = name,
                                  .request = {.time_limit_s = limit_s, .cpus = cpus},
                                  .seconds = seconds,
                                  .peak_bytes = NAN};
}

TEST(the_last_three_fall_back_by_steps)
{
    const struct sx_logged_job past[] = {job_of(1, 900, 1, 800), job_of(1, 900, 1, 10),
                                         job_of(1, 900, 1, 30),  job_of(1, 900, 1, 20),
                                         job_of(1, 800, 2, 100), job_of(2, 700, 4, 500),
                                         job_of(0, 600, 8, 600)};
    /* Here, seconds is what is expected. */
    const struct sx_logged_job asked[] = {
        job_of(1, 900, 1, 20),  /* the same in all */
        job_of(1, 700, 4, 30),  /* the name */
        job_of(3, 800, 4, 100), /* the limit */
        job_of(0, 999, 2, 100), /* the size, as no name is not the same name */
        job_of(3, 999, 9, 500), /* the user */
        job_of(3, 60, 9, 60),   /* capped */
    };
    struct sx_logged_job stranger = past[0];
    struct sx_baselines baselines = {0};

    for (int i = 0; i < SX_COUNT(past); i++)
        assert_int_equal(sx_baselines_ended(&baselines, &past[i]), 0);
    for (int i = 0; i < SX_COUNT(asked); i++)
        assert_near(sx_baselines_runtime(&baselines, &asked[i]), asked[i].seconds, 0);
    stranger.uid = 1;
    assert_near(sx_baselines_runtime(&baselines, &stranger), 900, 0);
    sx_baselines_clear(&baselines);
}

TEST(answers_are_scored_after_the_first_tenth)
{
    struct sx_replay_answer answers[10];
    struct sx_replay_summary summary;
    struct sx_job_log log = {0};

    for (int i = 0; i < SX_COUNT(answers); i++) {
        set_run(add_job(&log, 1, i, 0), i < 7 ? 60 : 100, i < 7 ? 100 : 7200);
        answers[i] = (struct sx_replay_answer){.runtime_p50_s = i == 0 ? 1 : 200,
                                               .runtime_p90_s = 300,
                                               .advised_time_s = i >= 5 ? 3600 : NAN,
                                               .wait_p50_s = 130,
                                               .wait_p90_s = 80};
    }
    log.jobs[8].state = SX_STATE_FAILED;
    log.jobs[9].state = SX_STATE_NODE_FAIL;
    answers[1].advised_time_s = 2 * 86400;

    uint8_t *selection = sx_replay_select(&log);

    require(selection && sx_replay_summarise(&log, answers, selection, &summary) == 0);
    assert_near(summary.counted, 8, 0);
    assert_string_equal(summary.left_out[SX_LEFT_OUT_INTERRUPTED].first_id, "9");
    assert_near(summary.runtime[SX_BY_SEXTANT].accuracy, (6 * 0.5 + 2 * 200 / 7200.0) / 8, 1e-9);
    assert_near(summary.runtime[SX_BY_SEXTANT].p90_coverage, 0.75, 0);
    assert_near(summary.runtime[SX_BY_REQUEST].median_error, 86300, 0);
    assert_near(summary.long_wait[SX_BY_SEXTANT].jobs, 2, 0);
    assert_near(summary.long_wait[SX_BY_SEXTANT].median_error, 30, 0);
    assert_near(summary.wait[SX_BY_SEXTANT].p90_coverage, 0.75, 0);
    assert_near(summary.memory[SX_BY_SEXTANT].jobs, 0, 0);
    assert_near(summary.time_advice.raised, 1, 0);
    assert_near(summary.time_advice.lowered_share, 0.5, 0);
    assert_near(summary.time_advice.killed_share, 0.5, 0);
    assert_near(summary.time_advice.killed_completed, 1, 0);
    assert_near(summary.time_advice.freed_cpu_hours, 2 * 23, 1e-9);
    free(selection);
    sx_job_log_clear(&log);
}
