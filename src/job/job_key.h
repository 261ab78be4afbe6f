#ifndef SEXTANT_JOB_JOB_KEY_H
#define SEXTANT_JOB_JOB_KEY_H

#include <stdbool.h>
#include <stdint.h>

/* How a job belongs to the others of its group; see job/grouping.h. Tags hold these numbers. */
enum sx_grouping {
    SX_GROUPING_NONE,   /* with a group, it is one of too many */
    SX_GROUPING_FIRST,  /* it is alone, unless more of its kind follow */
    SX_GROUPING_LOOP,   /* it follows another of its kind */
    SX_GROUPING_RUN,    /* of a workflow engine's run, whose id the group stands for */
    SX_GROUPING_FOLDER, /* the same, but later runs in that folder have the same group */
};

/* What the job_submit plugin learned of a job. All zero for a job that it did not tag. */
struct sx_job_key {
    int64_t kind, name_hash, exact_hash; /* see struct sx_kind */
    int64_t work_hash;                   /* the same; a snapshot does not have it */
    int64_t form;   /* the same; 0 where it is not known, and then the kind is as narrow */
    int64_t inputs; /* the key of its inputs' sizes, or 0 */
    int first;      /* its array's first index */
    int hint;       /* --sextant-runtime in seconds, or 0 */
    int64_t group;  /* of the jobs that it was submitted with, or 0 */
    int grouping;   /* an enum sx_grouping */
};

/* Whether the job is known to be of a loop or of a workflow's run. */
static inline bool sx_job_key_is_grouped(const struct sx_job_key *key)
{
    return key->grouping >= SX_GROUPING_LOOP;
}

static inline bool sx_job_key_is_of_workflow(const struct sx_job_key *key)
{
    return key->grouping >= SX_GROUPING_RUN;
}

#endif
