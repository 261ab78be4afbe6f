#ifndef SEXTANT_HELM_H
#define SEXTANT_HELM_H

#include "plugins/sched/course.h"

/* Makes slurmctld's jobs follow the course. Sextant never starts a job: it only narrows what
 * Slurm's own schedulers see, so all their rules hold. All calls need the job write lock. */

struct sx_helm_state {
    int starting; /* tasks that are to start now, and have not */
    int held;     /* tasks that are ready, and wait for the plan */
    bool freed;   /* a ready task has just been let go */
    bool steering;
};

/* Puts a course in force, and returns the old one to be destroyed. With NULL, all is left to Slurm.
 */
struct sx_course *sx_helm_set(struct sx_course *course);

/* Brings every job in line with the course, and renews the leases. If snapshot is not NULL, it
 * also surveys the jobs as they would be without Sextant, and *survey receives the snapshot's
 * number, or 0 if that failed. With patient, new jobs keep their first lease for a plan to come.
 * Needs the node and partition locks too. */
struct sx_helm_state sx_helm_pass(bool patient, struct sx_snapshot *snapshot, long *survey);

/* Looks only at the jobs in the ledger: counts, and restores their reasons. */
struct sx_helm_state sx_helm_glance(void);

/* These run inside Slurm's own work, so they do little, and walk no Slurm list. */
void sx_helm_modifying(job_record_t *job);
void sx_helm_ended(const job_record_t *job);

#endif
