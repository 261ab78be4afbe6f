#ifndef SEXTANT_REPLAY_BASELINES_H
#define SEXTANT_REPLAY_BASELINES_H

#include "replay/job_log.h"

/* The rules of thumb that a replay compares Sextant with. Starts zeroed. */
struct sx_baselines {
    struct sx_recent_values *table;
};

/* Call these in order of time. They return 0, or -1 (ENOMEM). */
int sx_baselines_started(struct sx_baselines *baselines, const struct sx_logged_job *job);
int sx_baselines_ended(struct sx_baselines *baselines, const struct sx_logged_job *job);

/* "The last three": the median run time of the latest three jobs with the same user, name, limit
 * and size; failing that, the same user and name, user and limit, user and size, or user. It is
 * capped at the limit, and is the limit for a user's first job. */
double sx_baselines_runtime(const struct sx_baselines *baselines, const struct sx_logged_job *job);

/* The same for the peak memory, capped at the request. */
double sx_baselines_memory(const struct sx_baselines *baselines, const struct sx_logged_job *job);

/* The median of the user's last three waits, or 0 before the first. */
double sx_baselines_wait(const struct sx_baselines *baselines, const struct sx_logged_job *job);

void sx_baselines_clear(struct sx_baselines *baselines);

#endif
