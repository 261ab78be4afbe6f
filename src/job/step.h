#ifndef SEXTANT_JOB_STEP_H
#define SEXTANT_JOB_STEP_H

#include "job/class.h"
#include "job/run.h"
#include "job/usage.h"

/* One step of a job on one node, as it is stored. The record does not own its text. */
struct sx_step {
    struct sx_usage usage;
    enum sx_job_class class;
    const char *type_id; /* of its node, or "" */
    const char *points;  /* its curves, as JSON */
};

/* The text lasts only for the call. They return 0, or -1 (ENOMEM) to stop. step_peaks is the sum of
 * the peaks of the run's steps in bytes, which its own peak cannot exceed; or NaN. */
typedef int sx_step_visitor(const struct sx_step *step, void *context);
typedef int sx_sampled_run_visitor(const struct sx_run *run, double step_peaks, void *context);

#endif
