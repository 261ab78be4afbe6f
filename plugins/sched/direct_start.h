#ifndef SEXTANT_SCHED_DIRECT_START_H
#define SEXTANT_SCHED_DIRECT_START_H

#include "rules/controller.h"

/* Slurm's side of a start between backfill's cycles; rules/starts.h has the rule. These are
 * functions of struct sx_controller, and need the locks that Slurm's schedulers hold. */

enum sx_controller_start sx_direct_start_check(void *context, void *record, int node);
bool sx_direct_start_is_queued_for(void *context, void *record, int node,
                                   struct sx_controller_rank *rank);
bool sx_direct_start_estimate(void *context, void *record, struct sx_controller_estimate *result);
enum sx_controller_start sx_direct_start_allocate(void *context, void *record);

#endif
