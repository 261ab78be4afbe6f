#ifndef SEXTANT_PIPELINE_ALIKE_TASKS_H
#define SEXTANT_PIPELINE_ALIKE_TASKS_H

#include "pipeline/pipeline_problem.h"
#include "plan/timed_schedule.h"

/* A search leaves tasks that it cannot tell apart in any order, and so gives the long ones among
 * them other nodes than Slurm would, for no gain. This hands an array's ready tasks of that sort
 * their places in the plan by index, the quickest of the earliest first. Only the refs change.
 * Returns 0, or -1 (ENOMEM). */
int sx_alike_tasks_order(struct sx_pipeline_problem *input, const struct sx_timed_schedule *timed);

#endif
