#include "replay/summary.h"

#include <stdlib.h>

#include "common/array.h"
#include "common/stats.h"

/* Logs count in whole seconds, so smaller values are taken as this one. */
#define MIN_VALUE 1.0

enum quantity {
    RUNTIME,
    MEMORY,
    WAIT,
    LONG_WAIT
};

struct replayed_log {
    const struct sx_job_log *log;
    const struct sx_replay_answer *answers;
    const uint8_t *selection;
    double *scratch; /* a number for each job */
};

struct prediction {
    double real, p50[SX_PREDICTOR_COUNT], p90;
};

static enum sx_left_out judge(const struct sx_logged_job *job)
{
    if (sx_state_outcome(job->state) == SX_OUTCOME_UNFINISHED)
        return SX_LEFT_OUT_UNFINISHED;
    if (isnan(job->seconds))
        return job->state ? SX_LEFT_OUT_NEVER_STARTED : SX_LEFT_OUT_NO_RUNTIME;
    return sx_state_outcome(job->state) == SX_OUTCOME_INTERRUPTED ? SX_LEFT_OUT_INTERRUPTED
                                                                  : SX_COUNTED;
}

uint8_t *sx_replay_select(const struct sx_job_log *log)
{
    uint8_t *selection;

    if (!SX_NEW(selection, log->count))
        return NULL;
    for (int first = 0, count; first < log->count; first += SX_MAX(count, 1)) {
        count = sx_job_log_cluster_size(log, first);
        selection[first] = SX_LEFT_OUT_NO_TIME;
        for (int i = 0; i < count; i++)
            selection[first + i] =
                i < count / 10 ? SX_LEFT_OUT_FIRST_TENTH : judge(&log->jobs[first + i]);
    }
    return selection;
}

static struct prediction prediction_of(const struct sx_logged_job *job,
                                       const struct sx_replay_answer *answer,
                                       enum quantity quantity)
{
    double wait = sx_logged_job_wait(job);

    if (quantity == RUNTIME)
        return (struct prediction){
            job->seconds,
            {answer->runtime_p50_s, answer->last_three_runtime_s, job->request.time_limit_s},
            answer->runtime_p90_s};
    if (quantity == MEMORY)
        return (struct prediction){
            job->peak_bytes,
            {answer->memory_p50_bytes, answer->last_three_memory_bytes, job->request.memory_bytes},
            answer->memory_p90_bytes};
    return (struct prediction){quantity == WAIT || wait > SX_LONG_WAIT_S ? wait : NAN,
                               {answer->wait_p50_s, answer->last_three_wait_s, NAN},
                               answer->wait_p90_s};
}

static struct sx_prediction_score score(const struct replayed_log *replayed, enum quantity quantity,
                                        enum sx_predictor_name predictor)
{
    double accuracy = 0, close = 0, covered = 0;
    int count = 0;

    for (int i = 0; i < replayed->log->count; i++) {
        struct prediction prediction =
            prediction_of(&replayed->log->jobs[i], &replayed->answers[i], quantity);
        double real = prediction.real, p50 = prediction.p50[predictor];

        if (replayed->selection[i] != SX_COUNTED || isnan(real) || isnan(p50))
            continue;

        double ratio = fmax(fmin(real, p50), MIN_VALUE) / fmax(fmax(real, p50), MIN_VALUE);

        accuracy += ratio;
        close += ratio >= 0.5;
        covered += real <= prediction.p90;
        replayed->scratch[count++] = fabs(real - p50);
    }
    return (struct sx_prediction_score){
        .jobs = count,
        .accuracy = sx_share(accuracy, count),
        .median_error = sx_stats_median(replayed->scratch, count),
        .within_factor_2 = sx_share(close, count),
        .p90_coverage = predictor == SX_BY_SEXTANT ? sx_share(covered, count) : NAN};
}

static struct sx_advice_outcome follow_advice(const struct replayed_log *replayed)
{
    struct sx_advice_outcome outcome = {0};
    double asked = 0, counted = 0;

    for (int i = 0; i < replayed->log->count; i++) {
        const struct sx_logged_job *job = &replayed->log->jobs[i];
        double own = job->request.time_limit_s, advised = replayed->answers[i].advised_time_s;
        double cpus = fmax(job->cpus, 1);

        if (replayed->selection[i] != SX_COUNTED)
            continue;
        counted++;
        asked += cpus * fmax(own, 0) / 3600;
        outcome.raised += advised > own;
        /* Any limit is lower than none. */
        if (isnan(advised) || advised >= own)
            continue;
        outcome.lowered++;
        if (job->seconds > advised) {
            outcome.killed++;
            outcome.killed_completed += job->state == SX_STATE_COMPLETED;
        } else {
            outcome.freed_cpu_hours += cpus * fmax(own - advised, 0) / 3600;
        }
    }
    outcome.lowered_share = sx_share(outcome.lowered, counted);
    outcome.killed_share = sx_share(outcome.killed, outcome.lowered);
    outcome.freed_share = sx_share(outcome.freed_cpu_hours, asked);
    return outcome;
}

static int count_users(const struct replayed_log *replayed)
{
    int count = 0, users = 0;

    for (int i = 0; i < replayed->log->count; i++)
        if (replayed->log->jobs[i].uid >= 0)
            replayed->scratch[count++] = (double)replayed->log->jobs[i].uid;
    sx_stats_sort(replayed->scratch, count);
    for (int i = 0; i < count; i++)
        users += i == 0 || replayed->scratch[i] != replayed->scratch[i - 1];
    return users;
}

static void count_jobs(const struct replayed_log *replayed, struct sx_replay_summary *summary)
{
    const struct sx_job_log *log = replayed->log;
    double first = NAN, last = NAN;

    summary->jobs = log->count;
    summary->left_out[SX_LEFT_OUT_BAD_ROW].count = log->bad_rows;
    summary->left_out[SX_LEFT_OUT_PARTIAL].count = log->partial_records;
    for (int i = 0; i < log->count; i++) {
        const struct sx_logged_job *job = &log->jobs[i];

        summary->clusters += i == 0 || job->cluster != job[-1].cluster;
        first = fmin(first, job->submit);
        last = fmax(last, job->submit);
        if (replayed->selection[i] != SX_COUNTED) {
            struct sx_left_out_jobs *left_out = &summary->left_out[replayed->selection[i]];

            left_out->first_id = left_out->count++ ? left_out->first_id : job->id;
            continue;
        }
        summary->counted++;
        summary->deferred += job->deferred;
        summary->without.user += job->uid < 0;
        summary->without.name += !job->name_hash;
        summary->without.limit += !(job->request.time_limit_s > 0);
        summary->without.size += !(job->cpus > 0);
        summary->without.wait += job->wait_unknown;
        summary->without.peak += !(job->peak_bytes > 0);
    }
    summary->span_s = last - first;
    summary->users = count_users(replayed);
}

int sx_replay_summarise(const struct sx_job_log *log, const struct sx_replay_answer *answers,
                        const uint8_t *selection, struct sx_replay_summary *summary)
{
    struct replayed_log replayed = {.log = log, .answers = answers, .selection = selection};

    if (!SX_NEW(replayed.scratch, log->count))
        return -1;
    *summary = (struct sx_replay_summary){.time_advice = follow_advice(&replayed)};
    count_jobs(&replayed, summary);
    for (int predictor = 0; predictor < SX_PREDICTOR_COUNT; predictor++) {
        summary->runtime[predictor] = score(&replayed, RUNTIME, predictor);
        summary->memory[predictor] = score(&replayed, MEMORY, predictor);
        summary->wait[predictor] = score(&replayed, WAIT, predictor);
        summary->long_wait[predictor] = score(&replayed, LONG_WAIT, predictor);
    }
    free(replayed.scratch);
    return 0;
}
