#ifndef SEXTANT_SCHED_STARTS_H
#define SEXTANT_SCHED_STARTS_H

#include "plugins/sched/active_plan.h"
#include "plugins/sched/overrides.h"
#include "plugins/sched/job_scan.h"

/* Sees an order to start through. The main scheduler has the first try, then the plugin, and then
 * backfill. If the task does not start, its job is left to Slurm. These need the job write lock. */

/* Pins the task to the order's node, unless its time is up. */
void sx_starts_pin(struct sx_job_override *entry, job_record_t *job,
                   const struct sx_course_order *order);

/* Whether it is the plugin's turn to try. */
bool sx_starts_is_overdue(const struct sx_job_override *entry);

struct sx_starts_outcome {
    int started;
    bool yielded; /* a job has been left to Slurm */
};

/* Tries the overdue tasks, at the end of a pass. Needs the node and partition locks too. */
struct sx_starts_outcome sx_starts_launch(struct sx_course *course, const struct sx_roster *roster);

#endif
