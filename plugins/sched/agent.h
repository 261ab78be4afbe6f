#ifndef SEXTANT_SCHED_AGENT_H
#define SEXTANT_SCHED_AGENT_H

#include "plugins/common/hooks.h"

/* The threads that run the rules inside slurmctld. One takes snapshots to the daemon and applies
 * its answers; it holds no slurmctld lock while it waits. The other releases held tasks when a job
 * is submitted that could take their nodes: a submission has only read locks, and the first thread
 * may be waiting for the daemon. */

void sx_agent_start(void);

/* Hands all jobs back to Slurm. Call it with no slurmctld lock held. */
void sx_agent_stop(void);

/* Asks for a cycle at once. Never waits. */
void sx_agent_wake(void);

/* The other plugins look this up by its name. */
extern const struct sx_hooks sextant_hooks;

#endif
