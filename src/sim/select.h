#ifndef SEXTANT_SIM_SELECT_H
#define SEXTANT_SIM_SELECT_H

#include "sim/controller.h"

/* Which nodes a job gets, and when: the work of select/cons_tres. */

/* What the job takes of a node. */
struct sx_sim_resources sx_sim_select_demand(const struct sx_sim *sim, const struct sx_sim_job *job,
                                             int node);

/* Whether the job could ever run on the node. */
bool sx_sim_select_suits(const struct sx_sim *sim, const struct sx_sim_job *job, int node);

/* Whether no reservation keeps the job from starting on the node now. */
bool sx_sim_select_is_unreserved(const struct sx_sim *sim, const struct sx_sim_job *job, int node);

/* Whether enough nodes would take the job now; unless with_room, if they were idle. */
bool sx_sim_select_fits_now(const struct sx_sim *sim, const struct sx_sim_job *job, bool with_room);

/* The record's earliest start, by the running tasks' time limits and the nodes' reservations, or
 * INFINITY. Unless it is that, sim->selected receives the nodes of least weight that it could
 * have then, by number. With preempting, the tasks that it may preempt count as gone. */
double sx_sim_select(struct sx_sim *sim, const struct sx_sim_record *record, bool preempting);

void sx_sim_select_reserve(struct sx_sim *sim, int node, struct sx_sim_reservation reservation);

/* Drops backfill's reservations, and those that are over. */
void sx_sim_select_unreserve(struct sx_sim *sim);

#endif
