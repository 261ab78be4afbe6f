#ifndef SEXTANT_SCHED_JOB_SCAN_H
#define SEXTANT_SCHED_JOB_SCAN_H

#include "plugins/common/compat.h"

/* The job records that a pass looks at. However long the queue, they are few enough for slurmctld's
 * lock to be held only briefly: the others cost one glance each. doc/scheduling.md has the limits.
 */
struct sx_roster {
    job_record_t **jobs; /* in the queue's order */
    int count;
    int64_t *omitted; /* users whose pending arrays and dependent jobs are left out */
    int omitted_count;
    uint32_t *completing; /* the user of each job that is completing */
    int completing_count;
    int active, linked; /* running jobs; and pending records of arrays and dependent jobs */
    bool partial;       /* some pending jobs are left out */
};

/* Needs the job lock for as long as the records are used. Calls leased for each pending job whose
 * begin time could be a lease, on the roster or not. False, with no job on it, if even a glance at
 * each would take too long. Clear the roster in either case. */
bool sx_roster_call(struct sx_roster *roster, void (*leased)(job_record_t *job));

/* Adds a record that has been split off another. */
void sx_roster_add(struct sx_roster *roster, job_record_t *job);

void sx_roster_clear(struct sx_roster *roster);

/* Whether the last call left this user out. Needs no lock. */
bool sx_roster_omits(uint32_t uid);

#endif
