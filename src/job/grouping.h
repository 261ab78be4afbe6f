#ifndef SEXTANT_JOB_GROUPING_H
#define SEXTANT_JOB_GROUPING_H

#include "common/token_bucket.h"
#include "job/job_key.h"

/* Tells, at submission, which jobs belong together though no dependency joins them: those of a
 * loop, and those of one run of a workflow engine. */

#define SX_MAX_LOOP_GAP_S 5.0 /* between two of a loop's submissions */
#define SX_MAX_RUN_PAUSE_S                                                                         \
    90.0                  /* with no job in the queue, after which a run with no id is over        \
                           */
#define SX_NEXT_JOB_S 0.3 /* that a plan usually waits for a group's next job */

enum {
    SX_MAX_GROUPED_JOBS = 500, /* of one user: pending at a time, or submitted in one go */
    SX_GROUPER_SETS = 1024,
    SX_GROUPER_WAYS = 4
};

/* What has been submitted lately. Zero it to begin. Its members are private. Not thread-safe. */
struct sx_grouper {
    struct sx_grouper_entry {
        int64_t key, group;
        double last; /* submission */
        int count;   /* of the jobs since the last pause */
        struct sx_token_bucket allowance;
    } entries[SX_GROUPER_SETS][SX_GROUPER_WAYS];
};

struct sx_grouper_job {
    int64_t uid;
    uint64_t queue; /* a hash of its partition, QOS and account */
    int64_t run;    /* of the workflow engine that submits it, or 0 */
    bool run_has_id;
    bool independent; /* it is no array, and has no dependency */
};

/* Sets key->group and key->grouping, by key->kind and the job. now is in seconds that never jump,
 * above 0. Returns for how many seconds a plan should wait for the group's next job, or 0 if the
 * job seems to be alone. */
double sx_grouper_add(struct sx_grouper *grouper, const struct sx_grouper_job *job, double now,
                      struct sx_job_key *key);

#endif
