#ifndef SEXTANT_REPLAY_SUMMARY_H
#define SEXTANT_REPLAY_SUMMARY_H

#include "replay/replay.h"

/* How a replay's answers compare with what happened. Counts are doubles, for the sake of tables. A
 * share or a mean of no jobs is NaN. */

/* Why a job does not count. It is replayed all the same, if it has a time. */
enum sx_left_out {
    SX_LEFT_OUT_BAD_ROW,
    SX_LEFT_OUT_PARTIAL,
    SX_LEFT_OUT_NO_TIME,
    SX_LEFT_OUT_FIRST_TENTH,
    SX_LEFT_OUT_NEVER_STARTED,
    SX_LEFT_OUT_UNFINISHED,
    SX_LEFT_OUT_NO_RUNTIME,
    SX_LEFT_OUT_INTERRUPTED,
    SX_LEFT_OUT_COUNT,
    SX_COUNTED = SX_LEFT_OUT_COUNT
};

enum sx_predictor_name {
    SX_BY_SEXTANT,
    SX_BY_LAST_THREE,
    SX_BY_REQUEST, /* the user's own limit; there is none for waits */
    SX_PREDICTOR_COUNT
};

/* Of one predictor, on the jobs for which it had a figure. */
struct sx_prediction_score {
    double jobs;
    double accuracy; /* the mean of min(predicted, real) / max(predicted, real) */
    double median_error;
    double within_factor_2;
    double p90_coverage; /* the share that was at most the p90; NaN if it gives none */
};

/* What the advice on time limits would have done, had all users followed it. There is none on
 * memory, which sbatch lowers only for the very same work: a log cannot show that. */
struct sx_advice_outcome {
    double lowered, raised; /* jobs */
    double lowered_share;   /* of those that count */
    /* The lowered jobs that ran beyond the advised limit, and those of them that had completed. */
    double killed, killed_completed;
    double killed_share; /* of the lowered */
    /* CPUs times the limit, that the others would no longer have asked for; and its share of all
     * that was asked for. */
    double freed_cpu_hours, freed_share;
};

struct sx_replay_summary {
    double jobs, counted, clusters, users, span_s;
    struct sx_left_out_jobs {
        double count;
        const char *first_id; /* or NULL */
    } left_out[SX_LEFT_OUT_COUNT];
    /* Jobs that count, though the log lacks this of them. */
    struct {
        double user, name, limit, size, wait, peak;
    } without;
    double deferred; /* they count, but their waits do not */

    struct sx_prediction_score runtime[SX_PREDICTOR_COUNT], memory[SX_PREDICTOR_COUNT];
    struct sx_prediction_score wait[SX_PREDICTOR_COUNT], long_wait[SX_PREDICTOR_COUNT];
    struct sx_advice_outcome time_advice;
};

static inline double sx_share(double part, double whole)
{
    return whole > 0 ? part / whole : NAN;
}

/* A wait above this is long. */
#define SX_LONG_WAIT_S 60.0

/* An enum sx_left_out for each job of a sorted log, for the caller to free; or NULL (ENOMEM). */
uint8_t *sx_replay_select(const struct sx_job_log *log);

/* The summary points into the log. Returns 0, or -1 (ENOMEM). */
int sx_replay_summarise(const struct sx_job_log *log, const struct sx_replay_answer *answers,
                        const uint8_t *selection, struct sx_replay_summary *summary);

#endif
