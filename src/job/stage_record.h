#ifndef SEXTANT_JOB_STAGE_RECORD_H
#define SEXTANT_JOB_STAGE_RECORD_H

#include <stdint.h>

/* What is kept of a pipeline's job or array, because Slurm forgets a dependency once it is met. */
struct sx_stage_record {
    int64_t id, pipeline, uid, kind, submitted;
    const char *name;
    /* As in struct sx_job_key: its own, or else those of the array that it follows by aftercorr. */
    int64_t inputs;
    int first;
    double seen; /* from when it ages */
};

/* The record's name lasts only for the call. Returns 0, or -1 (ENOMEM) to stop. */
typedef int sx_stage_record_visitor(const struct sx_stage_record *stage, void *context);

#endif
