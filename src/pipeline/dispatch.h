#ifndef SEXTANT_DISPATCH_H
#define SEXTANT_DISPATCH_H

#include "pipeline/outlook.h"
#include "plan/timetable.h"

/* Turns one pipeline's plan into orders for the sched plugin, and takes the room for the tasks
 * that are to start. Returns 0, or -1 (ENOMEM). */
int sx_dispatch(struct sx_cluster *cluster, int pipeline, const struct sx_outlook *outlook,
                const struct sx_timetable *table, struct sx_orders *orders);

#endif
