#ifndef SEXTANT_SCHED_BACKOFF_H
#define SEXTANT_SCHED_BACKOFF_H

#include "plugins/common/compat.h"

/* Jobs that are left to Slurm for now, because it did not start a task where the plan wanted it:
 * for a limit, say, or to keep the node for a job of higher priority. A job is steered again once
 * Slurm has started one of its tasks, or after a minute. *
 * So is an array that a singleton job waits for. That waits only for pending jobs of lower id, and
 * a task that is split off gets a new one. These need the job write lock. */

void sx_yields_add(int64_t id);
bool sx_yields_has(const job_record_t *job);

/* Call it for each job, after each sweep. */
void sx_yields_note(const job_record_t *job);

/* Forgets those that are over, or all. */
void sx_yields_sweep(bool all);

#endif
