#ifndef SEXTANT_CLASSIFY_STEP_TOTALS_H
#define SEXTANT_CLASSIFY_STEP_TOTALS_H

#include "classify/curves.h"
#include "job/storage.h"

/* From a run's sampled steps to its one class, and its use of GPUs. */

enum sx_job_class sx_classify_step(const struct sx_usage *usage, const struct sx_curves *curves,
                                   enum sx_metric metric);

struct sx_gpu_totals {
    struct sx_gpu_usage max; /* of each figure but busy; its count is 0 before the first step */
    double busy_seconds, used_seconds; /* of the GPUs that did any work */
};

/* Starts zeroed. */
struct sx_step_totals {
    int count;
    double busy, io_wait, seconds, longest; /* all in seconds */
    enum sx_job_class class;                /* of the last step that was not idle */
    bool unlike;                            /* such steps differ in their classes */
    struct sx_gpu_totals batch, others;
};

void sx_step_totals_add(struct sx_step_totals *totals, const struct sx_step *step);

/* Sets the run's class and GPUs. Where the steps show nothing, accounting's figures stay. */
void sx_step_totals_apply(const struct sx_step_totals *totals, struct sx_run *run);

#endif
