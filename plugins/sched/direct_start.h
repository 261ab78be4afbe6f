#ifndef SEXTANT_SCHED_DIRECT_START_H
#define SEXTANT_SCHED_DIRECT_START_H

#include "plugins/sched/backfill.h"
#include "plugins/sched/active_plan.h"

/* Starts a pinned task between backfill's cycles. Behind a job that cannot start, the main
 * scheduler starts nothing, and the next cycle may be half a minute away. A task is started only
 * where backfill could have started it: it delays no job that is ahead of it in the queue.
 * This needs the locks that Slurm's schedulers hold. */

enum {
    SX_MAX_JOBS_AHEAD = 32
};

/* Good for one hold of the locks. Set the first two members, and zero the rest. */
struct sx_launcher {
    const struct sx_roster *roster;
    const struct sx_course *course;
    struct sx_job_ahead {
        job_record_t *job;
        char *access;
        struct sx_start_estimate estimate;
    } tested[SX_MAX_JOBS_AHEAD];
    int tested_count;
    double deadline;
};

enum sx_launch_result {
    SX_LAUNCH_STARTED,
    SX_LAUNCH_AGAIN,   /* the node is not free yet, or this hold's time is up */
    SX_LAUNCH_REFUSED, /* a limit forbids it, or a job ahead needs the node */
    SX_LAUNCH_UNKNOWN, /* only backfill can tell */
};

enum sx_launch_result sx_launcher_try(struct sx_launcher *launcher, job_record_t *task, int node);
void sx_launcher_clear(struct sx_launcher *launcher);

#endif
