#ifndef SEXTANT_JOB_JOB_KEY_H
#define SEXTANT_JOB_JOB_KEY_H

#include <stdint.h>

/* What the job_submit plugin learned of a job. All zero for a job that it did not tag. */
struct sx_job_key {
    int64_t kind, name_hash, exact_hash; /* see struct sx_kind */
    int64_t work_hash;                   /* the same; a snapshot does not have it */
    int64_t inputs;                      /* the key of its inputs' sizes, or 0 */
    int first;                           /* its array's first index */
    int hint;                            /* --sextant-runtime in seconds, or 0 */
};

#endif
