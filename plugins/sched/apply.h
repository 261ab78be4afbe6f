#ifndef SEXTANT_SCHED_APPLY_H
#define SEXTANT_SCHED_APPLY_H

#include "plugins/sched/active_plan.h"

/* Makes slurmctld's jobs follow the course. It narrows what Slurm's own schedulers see, so all
 * their rules hold. Calls need the job write lock, unless they say otherwise. */

struct sx_helm_state {
    int starting;  /* tasks that are to start now, and have not */
    int overdue;   /* those of them that the main scheduler has passed over */
    int armed;     /* tasks that are held as they are about to be ready */
    int held;      /* tasks that are ready, and wait for the plan */
    bool freed;    /* a ready task has just been let go */
    bool yielded;  /* a job has just been left to Slurm */
    bool released; /* no task is held until there is a newer plan */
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

/* A pass that also starts the overdue tasks that backfill could start. */
struct sx_helm_state sx_helm_launch(bool patient);

/* Whether a job that may use these nodes (any, with NULL) could take room that held tasks have
 * passed over. The job read lock will do. */
bool sx_helm_waits_on(bitstr_t *nodes);

/* Lets all tasks that are held, but for those that are to start now, queue as under stock Slurm. */
void sx_helm_release(void);

/* Looks only at the jobs in the ledger: counts, and restores their reasons. */
struct sx_helm_state sx_helm_glance(void);

/* These run inside Slurm's own work, so they do little, and walk no Slurm list. */
void sx_helm_modifying(job_record_t *job);
void sx_helm_ended(const job_record_t *job);

#endif
