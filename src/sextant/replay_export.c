#include <ctype.h>
#include <string.h>

#include "common/array.h"
#include "common/escape.h"
#include "render/json_writer.h"
#include "sextant/replay_print.h"

/* A usual one gets no quotes, so that awk and join can match it. */
static void print_id(const char *id, FILE *out)
{
    if (isdigit((unsigned char)*id) && !id[strspn(id, "0123456789_+")])
        fputs(id, out);
    else
        sx_escape_print_cell(out, id);
}

void sx_replay_print_predictions(const struct sx_job_log *log,
                                 const struct sx_replay_answer *answers, FILE *out)
{
    fputs("id,runtime_p50_s,runtime_p90_s,advised_time_s,wait_p50_s,wait_p90_s\n", out);
    for (int i = 0; i < log->count; i++) {
        const struct sx_replay_answer *answer = &answers[i];
        const double cells[] = {answer->runtime_p50_s, answer->runtime_p90_s,
                                answer->advised_time_s, answer->wait_p50_s, answer->wait_p90_s};

        if (log->jobs[i].requeued)
            continue;
        print_id(log->jobs[i].id, out);
        for (int c = 0; c < SX_COUNT(cells); c++) {
            fputc(',', out);
            if (isfinite(cells[c]))
                sx_json_write_number(&(struct sx_json_writer){.out = out}, NULL, cells[c]);
        }
        fputc('\n', out);
    }
}

static void write_scores(struct sx_json_writer *writer, const char *key, const char *error_key,
                         const struct sx_prediction_score *scores, int count)
{
    static const char *const predictors[SX_PREDICTOR_COUNT] = {"sextant", "last_three", "request"};

    sx_json_write_open(writer, key, '{');
    for (int i = 0; i < count; i++) {
        sx_json_write_open(writer, predictors[i], '{');
        sx_json_write_number(writer, "jobs", scores[i].jobs);
        sx_json_write_number(writer, "accuracy", scores[i].accuracy);
        sx_json_write_number(writer, error_key, scores[i].median_error);
        sx_json_write_number(writer, "within_factor_2", scores[i].within_factor_2);
        sx_json_write_number(writer, "p90_coverage", scores[i].p90_coverage);
        sx_json_write_close(writer, '}');
    }
    sx_json_write_close(writer, '}');
}

static void write_advice(struct sx_json_writer *writer, const struct sx_advice_outcome *advice)
{
    sx_json_write_open(writer, "time_advice", '{');
    sx_json_write_number(writer, "lowered", advice->lowered);
    sx_json_write_number(writer, "lowered_share", advice->lowered_share);
    sx_json_write_number(writer, "raised", advice->raised);
    sx_json_write_number(writer, "killed", advice->killed);
    sx_json_write_number(writer, "killed_share", advice->killed_share);
    sx_json_write_number(writer, "killed_completed", advice->killed_completed);
    sx_json_write_number(writer, "freed_cpu_hours", advice->freed_cpu_hours);
    sx_json_write_number(writer, "freed_share", advice->freed_share);
    sx_json_write_close(writer, '}');
}

static void write_counts(struct sx_json_writer *writer, const struct sx_replay_summary *summary)
{
    static const char *const reasons[SX_LEFT_OUT_COUNT] = {
        [SX_LEFT_OUT_BAD_ROW] = "bad_row",
        [SX_LEFT_OUT_PARTIAL] = "partial_record",
        [SX_LEFT_OUT_NO_TIME] = "no_time",
        [SX_LEFT_OUT_FIRST_TENTH] = "first_tenth",
        [SX_LEFT_OUT_NEVER_STARTED] = "never_started",
        [SX_LEFT_OUT_UNFINISHED] = "unfinished",
        [SX_LEFT_OUT_NO_RUNTIME] = "no_runtime",
        [SX_LEFT_OUT_INTERRUPTED] = "interrupted"};

    sx_json_write_number(writer, "jobs", summary->jobs);
    sx_json_write_number(writer, "counted", summary->counted);
    sx_json_write_number(writer, "clusters", summary->clusters);
    sx_json_write_number(writer, "users", summary->users);
    sx_json_write_number(writer, "span_s", summary->span_s);
    sx_json_write_open(writer, "left_out", '{');
    for (int i = 0; i < SX_LEFT_OUT_COUNT; i++)
        sx_json_write_number(writer, reasons[i], summary->left_out[i].count);
    sx_json_write_close(writer, '}');
    sx_json_write_open(writer, "without", '{');
    sx_json_write_number(writer, "user", summary->without.user);
    sx_json_write_number(writer, "name", summary->without.name);
    sx_json_write_number(writer, "limit", summary->without.limit);
    sx_json_write_number(writer, "size", summary->without.size);
    sx_json_write_number(writer, "wait", summary->without.wait);
    sx_json_write_number(writer, "peak_memory", summary->without.peak);
    sx_json_write_close(writer, '}');
    sx_json_write_number(writer, "deferred", summary->deferred);
}

static void write_work(struct sx_json_writer *writer, const char *key,
                       const struct sx_work_share *work)
{
    sx_json_write_open(writer, key, '{');
    sx_json_write_number(writer, "jobs", work->jobs);
    sx_json_write_number(writer, "job_share", work->job_share);
    sx_json_write_number(writer, "cpu_hours", work->cpu_hours);
    sx_json_write_number(writer, "cpu_share", work->cpu_share);
    sx_json_write_close(writer, '}');
}

static void write_gain(struct sx_json_writer *writer, const struct sx_replay_gain *gain)
{
    static const char *const reasons[SX_PLANNING_COUNT] = {
        [SX_PLANNING_ARRAY] = "array",
        [SX_PLANNING_WORKFLOW] = "workflow",
        [SX_PLANNING_LOOP] = "loop",
        [SX_PLANNING_DEFERRED] = "deferred",
        [SX_PLANNING_UNKNOWN_NODES] = "unknown_nodes",
        [SX_PLANNING_UNKNOWN_ARRAY] = "unknown_array",
        [SX_PLANNING_ALONE] = "alone",
        [SX_PLANNING_SEVERAL_NODES] = "several_nodes",
        [SX_PLANNING_HETEROGENEOUS] = "heterogeneous",
        [SX_PLANNING_TOO_MANY] = "too_many"};

    write_work(writer, "planned", &gain->planned);
    write_work(writer, "perhaps_planned", &gain->unknown);
    sx_json_write_open(writer, "planning_reasons", '{');
    for (int i = 0; i < SX_PLANNING_COUNT; i++)
        write_work(writer, reasons[i], &gain->by_reason[i]);
    sx_json_write_close(writer, '}');
    sx_json_write_open(writer, "estimated_gain", '{');
    sx_json_write_number(writer, "by_history", gain->by_history);
    sx_json_write_number(writer, "by_sizes", gain->by_sizes);
    sx_json_write_number(writer, "pipelines", gain->pipelines);
    sx_json_write_number(writer, "simulated", gain->simulated);
    sx_json_write_bool(writer, "cut_short", gain->cut_short);
    sx_json_write_number(writer, "speed_ratio", gain->speed_ratio);
    sx_json_write_close(writer, '}');
}

void sx_replay_print_json(const struct sx_replay_report *report, FILE *out)
{
    static const char *const levels[] = {[SX_VERDICT_UNKNOWN] = "unknown",
                                         [SX_VERDICT_LITTLE] = "little",
                                         [SX_VERDICT_POSSIBLE] = "possible",
                                         [SX_VERDICT_GAIN] = "gain"};
    const struct sx_replay_summary *summary = &report->summary;
    struct sx_json_writer writer = {.out = out};

    sx_json_write_open(&writer, NULL, '{');
    sx_json_write_string(&writer, "verdict", report->verdict.text);
    sx_json_write_string(&writer, "planning_verdict", levels[report->verdict.planning]);
    write_counts(&writer, summary);
    write_scores(&writer, "runtime", "median_error_s", summary->runtime, SX_PREDICTOR_COUNT);
    write_scores(&writer, "memory", "median_error_bytes", summary->memory, SX_PREDICTOR_COUNT);
    write_scores(&writer, "wait", "median_error_s", summary->wait, SX_BY_REQUEST);
    write_scores(&writer, "long_wait", "median_error_s", summary->long_wait, SX_BY_REQUEST);
    write_advice(&writer, &summary->time_advice);
    write_gain(&writer, &report->gain);
    sx_json_write_close(&writer, '}');
    fputc('\n', out);
}

void sx_replay_print_easy_json(const struct sx_easy_result *result, FILE *out)
{
    struct sx_json_writer writer = {.out = out};

    sx_json_write_open(&writer, NULL, '{');
    sx_json_write_number(&writer, "jobs", result->jobs);
    sx_json_write_number(&writer, "left_out", result->left_out);
    sx_json_write_number(&writer, "mean_wait_s", result->mean_wait_s);
    sx_json_write_number(&writer, "mean_bounded_slowdown", result->mean_bounded_slowdown);
    sx_json_write_close(&writer, '}');
    fputc('\n', out);
}
