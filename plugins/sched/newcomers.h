#ifndef SEXTANT_SCHED_NEWCOMERS_H
#define SEXTANT_SCHED_NEWCOMERS_H

/* A job that has just been submitted could take the idle nodes beside which tasks are held. So the
 * holds are lifted before Slurm next schedules. That takes a thread of its own: a submission has
 * only read locks, and the agent may be waiting for the daemon. */

void sx_newcomers_start(void);

/* Call it with no slurmctld lock held. */
void sx_newcomers_stop(void);

/* Never waits. */
void sx_newcomers_announce(void);

#endif
