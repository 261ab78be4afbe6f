#ifndef SEXTANT_SIM_SCHEDULERS_H
#define SEXTANT_SIM_SCHEDULERS_H

#include "sim/controller.h"

/* One cycle of the main scheduler. Unless it is full, it stops at default_queue_depth. */
void sx_sim_schedule(struct sx_sim *sim, bool full);

/* One cycle of backfill. Beyond min_depth records, it stops once none that is left could start now:
 * the same tasks start, but later ones get no expected start. */
void sx_sim_backfill(struct sx_sim *sim, int min_depth);

#endif
