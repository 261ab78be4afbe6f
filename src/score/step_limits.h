#ifndef SEXTANT_SCORE_STEP_LIMITS_H
#define SEXTANT_SCORE_STEP_LIMITS_H

#include "acct/jobs.h"

/* What each rule or process of a workflow should ask for. doc/workflows.md has the rules. */

/* A figure is NaN where the records do not tell, so that the workflow's own must stay. */
struct sx_step_limits {
    const char *name;
    int engine;  /* as in struct sx_acct_job */
    double jobs; /* that the figures cover */
    double cpus, memory_bytes, time_s;
    bool memory_per_cpu; /* its jobs have asked for their memory in that way */
};

/* Returns a list, by name, of the steps that have a job which is not comparison_only. The figures
 * cover all jobs of that engine and step. The caller frees it. NULL means ENOMEM. */
struct sx_step_limits *sx_step_limits_find(const struct sx_acct_jobs *jobs, int *count);

#endif
