#ifndef SEXTANT_SIM_RUNNING_H
#define SEXTANT_SIM_RUNNING_H

#include "sim/controller.h"

/* A task's way from its start to the end of its cleanup. */

/* Starts a pending record on sim->selected; of a shared record, the first task. */
void sx_sim_running_start(struct sx_sim *sim, struct sx_sim_record *record);

/* Ends the youngest tasks of a lower QOS on sim->selected, as many as it takes to make room. */
void sx_sim_running_preempt_for(struct sx_sim *sim, const struct sx_sim_record *record);

/* Frees the nodes of the tasks whose time limits have run out, before those tasks end. */
void sx_sim_running_release_overdue(struct sx_sim *sim);

/* Ends the run or the cleanup that is due first. */
void sx_sim_running_advance(struct sx_sim *sim);

#endif
