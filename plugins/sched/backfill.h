#ifndef SEXTANT_SCHED_BACKFILL_H
#define SEXTANT_SCHED_BACKFILL_H

#include "plugins/common/compat.h"

/* What Slurm's backfill scheduler has reserved for pending jobs, or would if it ran now.
 * These need slurmctld's locks. */

/* Reads SchedulerParameters, for the calls below. */
void sx_backfill_read_params(void);

/* Negative if backfill is turned off. */
int sx_backfill_interval_s(void);

struct sx_backfill_estimate {
    /* Rounded down as backfill does. 0 if unknown; SX_EXPECTED_NEVER if no node is kept for it. */
    time_t start;
    bitstr_t *nodes; /* or NULL; the caller frees them */
};

/* What backfill's last cycle left in the job's record. */
struct sx_backfill_estimate sx_backfill_recorded(job_record_t *job);

/* The job's earliest start, given the running jobs and the reservations, but not the queue.
 * The test also fails for some jobs that backfill can place: then the start is unknown. */
struct sx_backfill_estimate sx_backfill_will_run(job_record_t *job);

#endif
