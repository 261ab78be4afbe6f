#ifndef SEXTANT_SCHED_SNAPSHOT_BUILD_H
#define SEXTANT_SCHED_SNAPSHOT_BUILD_H

#include "proto/messages.h"
#include "plugins/sched/job_scan.h"

/* Copies slurmctld's state into a snapshot, whose hosts are numbered like Slurm's nodes.
 * It needs slurmctld's locks from begin to end. */
struct sx_survey {
    struct sx_snapshot *snapshot;
    double deadline; /* after this, no more jobs are worked out for steering */
    struct sx_strtab signatures;
    struct sx_signature_facts {
        int access; /* its row, or -1 */
        int headroom;
        bool steerable;
    } * facts; /* by signature */
    int fact_count;
    int tests;     /* will-run tests that may still be made */
    bool planning; /* the queue has arrays or dependent jobs */
    char *row;
    bool failed;
};

void sx_survey_begin(struct sx_survey *survey, struct sx_snapshot *snapshot,
                     const struct sx_roster *roster);

/* Takes in a job that bears no lease or pin. It counts as steerable only if allowed. */
void sx_survey_job(struct sx_survey *survey, job_record_t *job, bool allowed);

/* False if the snapshot is incomplete, for lack of memory or because the cluster is too large. */
bool sx_survey_end(struct sx_survey *survey);

#endif
