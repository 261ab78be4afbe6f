#ifndef SEXTANT_BALANCE_PROGRESS_H
#define SEXTANT_BALANCE_PROGRESS_H

#include "balance/work_queue.h"

/* Seconds until all is done at the present workers' speeds, or NaN. */
double sx_progress_remaining(const struct sx_work_queue *queue, double now);

/* The log of how much slower than an average one a worker has been, or NaN. */
double sx_progress_effect(const struct sx_work_queue *queue, int worker);

/* Adds the counts, the time that remains, and the workers that have come, as "workers". */
void sx_progress_write(const struct sx_work_queue *queue, double now, json_object *object);

#endif
