#ifndef SEXTANT_PLUGINS_COMMON_JOB_TAG_H
#define SEXTANT_PLUGINS_COMMON_JOB_TAG_H

#include "job/job_key.h"
#include "plugins/common/compat.h"

/* What the job_submit plugin leaves on a job for the other plugins. It lives in the job's control
 * environment, which Slurm saves with the job and copies to an array's tasks, and which the job
 * itself never sees. */
#define SX_JOB_TAG "SEXTANT_JOB"
#define SX_STEP_TAG "SEXTANT_STEP" /* its rule or process, if a workflow engine submitted it */

enum {
    SX_JOB_TAG_PLANNED = 1,     /* the sched plugin may manage it */
    SX_JOB_TAG_IN_PIPELINE = 2, /* see sx_job.in_pipeline */
    SX_JOB_TAG_EXPLORES = 4,    /* see sx_run.explores */
    SX_JOB_TAG_GROUPED = 8,     /* see sx_job_key_is_grouped() */
};

struct sx_job_tag {
    struct sx_job_key key;
    int flags;
    int64_t lease; /* the begin time that holds it for its first plan, or 0 */
};

/* The entry for the environment. The caller frees it with xfree(). */
char *sx_job_tag_format(const struct sx_job_tag *tag);

/* The job's tag; all zero if it has none. */
struct sx_job_tag sx_job_tag_of(const job_record_t *job);

/* Only its flags, which is quicker. */
int sx_job_tag_flags(const job_record_t *job);

/* The value of its SX_STEP_TAG, or NULL. */
const char *sx_job_tag_step(const job_record_t *job);

/* If entry is NAME=VALUE with that name, the value; otherwise NULL. */
const char *sx_job_tag_env_value(const char *entry, const char *name);

#endif
