#ifndef SEXTANT_REPLAY_EASY_H
#define SEXTANT_REPLAY_EASY_H

#include "common/error.h"
#include "replay/job_log.h"

/* Simulates a log under EASY backfilling on the users' limits. The results are published for some
 * logs, so this checks the simulator. */

struct sx_easy_result {
    double jobs;
    double left_out; /* with no run time, size or limit, or too wide for the machine */
    double mean_wait_s;
    double mean_bounded_slowdown; /* of max(1, (wait + run time) / max(run time, 10 s)) */
};

/* The log must be sorted. Returns 0, or -1: ENOMEM, or EINVAL if the machine's size is unknown. */
int sx_easy_simulate(const struct sx_job_log *log, struct sx_easy_result *result,
                     struct sx_error *err);

#endif
