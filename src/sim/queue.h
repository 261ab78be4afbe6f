#ifndef SEXTANT_SIM_QUEUE_H
#define SEXTANT_SIM_QUEUE_H

#include "sim/controller.h"

/* The pending records: their order, and what they wait for. */

/* Submits the next job of the input, and returns its record. */
struct sx_sim_record *sx_sim_queue_submit(struct sx_sim *sim);

/* Puts a preempted task back. */
void sx_sim_queue_requeue(struct sx_sim *sim, struct sx_sim_record *record);

/* Gives a task of the shared record one of its own, which starts as a copy. */
struct sx_sim_record *sx_sim_queue_split(struct sx_sim *sim, struct sx_sim_record *shared,
                                         int task);

/* Leaves only pending records in sim->queue, in the order in which the schedulers try them. */
void sx_sim_queue_update(struct sx_sim *sim);

/* Works out each record's priority anew. */
void sx_sim_queue_prioritize(struct sx_sim *sim);

/* Adds to the CPUs that a user has in use, for fair share. */
void sx_sim_queue_charge(struct sx_sim *sim, int user, int cpus);

/* Whether a dependency is met for a task; or with -1, for all. */
bool sx_sim_queue_is_met(const struct sx_sim *sim, struct sx_sim_dependency dependency, int task);

bool sx_sim_queue_has_aftercorr(const struct sx_sim_record *record);

/* Whether its dependencies, its begin time and its array's throttle would let it start. */
bool sx_sim_queue_is_ready(struct sx_sim *sim, struct sx_sim_record *record);

/* How many more tasks its user may run. INT_MAX if there is no limit. */
int sx_sim_queue_headroom(const struct sx_sim *sim, const struct sx_sim_record *record);

/* Whether it is pending, and waits for nothing but nodes. */
bool sx_sim_queue_is_runnable(struct sx_sim *sim, struct sx_sim_record *record);

#endif
