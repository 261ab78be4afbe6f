#ifndef SEXTANT_SCHED_AGENT_H
#define SEXTANT_SCHED_AGENT_H

#include <stdbool.h>

/* The thread that carries snapshots to the daemon, and its orders to the helm. It holds no
 * slurmctld lock while it waits for the daemon. */

void sx_agent_start(void);

/* Hands all jobs back to Slurm. Call it with no slurmctld lock held. */
void sx_agent_stop(void);

/* Asks for a new plan after this many seconds of quiet. Never waits. */
void sx_agent_wake(double quiet);

/* The same for a job that is being submitted with a first lease. */
void sx_agent_expect_job(double quiet);

/* Whether such a job has come since the last call, and may still wait for its plan. */
bool sx_agent_take_unplanned_jobs(void);

/* Whether a new job would have its plan in a moment: the daemon steers, and the agent is not
 * resting. */
bool sx_agent_plans_promptly(void);

#endif
