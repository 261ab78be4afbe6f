#ifndef SEXTANT_SCHED_BACKFILL_H
#define SEXTANT_SCHED_BACKFILL_H

#include "proto/messages.h"
#include "plugins/sched/job_scan.h"

/* What Slurm's backfill scheduler has reserved for pending jobs, or would if it ran now.
 * These need slurmctld's locks. */

/* From SchedulerParameters, in seconds. */
struct sx_backfill_params {
    int interval; /* negative if backfill is turned off */
    int resolution, window;
};

struct sx_backfill_params sx_backfill_params(void);

struct sx_start_estimate {
    /* Rounded down as backfill does. 0 if unknown; SX_EXPECTED_NEVER if no node is kept for it. */
    time_t start;
    bitstr_t *nodes; /* or NULL; the caller frees them */
};

/* What backfill's last cycle left in the job's record. */
struct sx_start_estimate sx_backfill_recorded(job_record_t *job);

/* The job's earliest start, given the running jobs and the reservations, but not the queue.
 * The test also fails for some jobs that backfill can place: then the start is unknown. */
struct sx_start_estimate sx_backfill_will_run(job_record_t *job);

/* Whether the cluster is small enough for that test to be brief, and all its queue is listed. */
bool sx_backfill_may_test(const struct sx_roster *roster);

#endif
