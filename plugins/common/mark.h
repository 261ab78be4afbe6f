#ifndef SEXTANT_MARK_H
#define SEXTANT_MARK_H

#include "common/messages.h"
#include "plugins/common/compat.h"

/* What the job_submit plugin leaves on a job for the other plugins. It lives in the job's control
 * environment, which Slurm saves with the job and copies to an array's tasks, and which the job
 * itself never sees. */
#define SX_MARK "SEXTANT_JOB"

enum {
    SX_MARK_PLANNED = 1, /* the sched plugin may steer it */
    SX_MARK_LINKED = 2,  /* see sx_job.linked */
};

struct sx_mark {
    struct sx_traits traits;
    int flags;
    int64_t lease; /* the begin time that holds it for its first plan, or 0 */
};

/* The entry for the environment. The caller frees it with xfree(). */
char *sx_mark_format(const struct sx_mark *mark);

/* The job's mark; all zero if it has none. */
struct sx_mark sx_mark_of(const job_record_t *job);

/* If entry is NAME=VALUE with that name, the value; otherwise NULL. */
const char *sx_mark_value(const char *entry, const char *name);

#endif
