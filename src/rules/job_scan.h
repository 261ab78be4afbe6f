#ifndef SEXTANT_RULES_JOB_SCAN_H
#define SEXTANT_RULES_JOB_SCAN_H

#include <stdbool.h>
#include <stdint.h>

#include "job/job_key.h"

/* The job records that a pass looks at. However long the queue is, they are few enough for
 * slurmctld's lock to be held only briefly. doc/scheduling.md has the limits.
 *
 * A controller's scan() calls begin(), then add() for each record that is pending, running,
 * suspended or completing, in the order of their creation, and then end(). */

enum sx_job_scan_class {
    SX_JOB_SCAN_ACTIVE,      /* running, suspended or completing */
    SX_JOB_SCAN_PIPELINE,    /* pending: of an array, or submitted with a dependency */
    SX_JOB_SCAN_GROUPED,     /* pending: any other job of a loop or of a workflow's run */
    SX_JOB_SCAN_INDEPENDENT, /* any other pending job */
};

struct sx_job_scan_item {
    void *job;
    int64_t begin_time; /* of a pending job */
    uint32_t uid;
    enum sx_job_scan_class class;
    bool completing;

    /* The rules set these. */
    bool backoff;    /* it is left to Slurm for now */
    bool ready;      /* it could start */
    bool considered; /* it is tracked, or the plan names it */
};

struct sx_job_scan {
    struct sx_job_scan_item *items;
    int count;
    int record_count, active_count, pipeline_count, grouped_count, independent_count;
    int64_t *omitted; /* users whose pending arrays and dependent jobs are left out */
    int omitted_count;
    bool partial; /* some pending jobs are left out */
    int unlisted; /* how many of those are independent */
    bool failed;  /* the cluster is too large, or memory is short; there are no items then */

    /* For the rules. */
    int64_t now;
    void **maybe_leased; /* the jobs whose begin time could be a lease, omitted ones too */
    uint32_t *completing_uids;
    int maybe_leased_count, completing_count;
    int asked_count; /* of sx_job_scan_takes_grouped() */
    struct sx_job_scan_user *users, *last_user;
};

/* The key of the item's job for a snapshot: without its group, if the scan's limits omit that. */
static inline struct sx_job_key sx_job_scan_item_key(const struct sx_job_scan_item *item,
                                                     struct sx_job_key key)
{
    if (item->class == SX_JOB_SCAN_INDEPENDENT && sx_job_key_is_grouped(&key))
        key.grouping = SX_GROUPING_NONE;
    return key;
}

/* Takes the number of records, ended ones too. If it returns false, there are too many to walk. */
bool sx_job_scan_begin(struct sx_job_scan *scan, int record_count);
void sx_job_scan_add(struct sx_job_scan *scan, const struct sx_job_scan_item *item);
void sx_job_scan_end(struct sx_job_scan *scan);

/* Whether it is worth finding out if the user's next job is SX_JOB_SCAN_GROUPED. */
bool sx_job_scan_takes_grouped(struct sx_job_scan *scan, uint32_t uid);

/* Whether the whole queue is listed, and the cluster is small enough for a will-run test to be
 * brief. */
bool sx_job_scan_allows_tests(const struct sx_job_scan *scan);

/* Adds a record after end(), whatever the limits. Without memory, the job is left to Slurm. */
void sx_job_scan_append(struct sx_job_scan *scan, const struct sx_job_scan_item *item);

bool sx_job_scan_omits(const struct sx_job_scan *scan, uint32_t uid);
/* Whether the user has so many plain jobs pending that none of them counts as grouped. */
bool sx_job_scan_omits_grouped(const struct sx_job_scan *scan, uint32_t uid);
bool sx_job_scan_has_completing(const struct sx_job_scan *scan, uint32_t uid);
void sx_job_scan_clear(struct sx_job_scan *scan);

#endif
