#ifndef SEXTANT_REPLAY_GAIN_H
#define SEXTANT_REPLAY_GAIN_H

#include "replay/pipelines.h"
#include "replay/summary.h"

/* How much of a log Sextant would have planned, and the simulator's estimate of what that gains. */

struct sx_work_share {
    double jobs, cpu_hours;
    double job_share, cpu_share; /* of all that counts */
};

struct sx_replay_gain {
    struct sx_work_share by_reason[SX_PLANNING_COUNT];
    struct sx_work_share planned, unknown;

    double pipelines, simulated; /* of those that count */
    bool cut_short;              /* by the budget */
    /* The share by which a pipeline ends sooner than under stock Slurm, as a geometric mean over
     * those that were simulated; see enum sx_pipeline_sim_arm. */
    double by_history, by_sizes;
    double speed_ratio; /* of the fastest nodes to the slowest; NaN if the log names none */
};

struct sx_replay_gain_options {
    uint64_t seed;
    double budget_s;
    double (*cpu_timer)(void); /* it only cuts the work short; NULL for no budget */
    sx_progress_fn *progress;  /* or NULL */
};

/* selection is that of sx_replay_select(). Returns 0, or -1 (ENOMEM). */
int sx_replay_gain_estimate(const struct sx_job_log *log, const uint8_t *selection,
                            const struct sx_replay_gain_options *options,
                            struct sx_replay_gain *gain);

#endif
