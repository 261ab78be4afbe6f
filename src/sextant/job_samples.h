#ifndef SEXTANT_SEXTANT_JOB_SAMPLES_H
#define SEXTANT_SEXTANT_JOB_SAMPLES_H

#include "acct/jobs.h"

/* What the daemon knows of this cluster's jobs and accounting does not. Where there is no daemon,
 * or a job is another user's, the records stay as they are. */

/* Adds each job's class and its use of GPUs, as the sampler saw them. */
void sx_job_samples_add(struct sx_acct_jobs *jobs);

/* After that, adds advice on the GPU's model to the first few jobs and arrays that had GPUs. */
void sx_job_samples_add_gpu_advice(struct sx_acct_jobs *jobs);

#endif
