#ifndef SEXTANT_YIELDS_H
#define SEXTANT_YIELDS_H

#include "plugins/common/compat.h"

/* Jobs that are left to Slurm for now, because it did not start a task where the plan wanted it:
 * for a limit, say, or to keep the node for a job of higher priority. A job is steered again once
 * Slurm has started one of its tasks, or after a minute. These need the job write lock. */

void sx_yields_add(int64_t id);
bool sx_yields_has(int64_t id);

/* Call it for each running job. */
void sx_yields_note(const job_record_t *job);

/* Forgets those that are over, or all. */
void sx_yields_sweep(bool all);

#endif
