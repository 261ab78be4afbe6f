#ifndef SEXTANT_SCHED_CONTROLLER_H
#define SEXTANT_SCHED_CONTROLLER_H

#include "common/strtab.h"
#include "plugins/common/compat.h"
#include "rules/controller.h"

/* slurmctld as the rules see it. A job's handle is its job_record_t. */
extern const struct sx_controller sx_controller_slurm;

/* The context of its functions, which starts zeroed. slurmctld's job lock guards it. */
struct sx_controller_state {
    struct sx_strtab singletons;  /* the user and name of each pending singleton job */
    bitstr_t *watched_nodes;      /* or NULL */
    double direct_start_deadline; /* on sx_clock_steady(); 0 until a pass tries its first */
};

/* A singleton job waits only for pending jobs of lower id, and a task that is split off its array
 * gets a new one. So an array that such a job waits for is left to Slurm. */
bool sx_controller_has_singleton(const struct sx_controller_state *state, const job_record_t *job);

/* Whether a job of this partition could use a watched node. NULL stands for the default one. */
bool sx_controller_watches(const struct sx_controller_state *state, char *partition);

#endif
