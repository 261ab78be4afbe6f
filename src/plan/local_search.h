#ifndef SEXTANT_PLAN_LOCAL_SEARCH_H
#define SEXTANT_PLAN_LOCAL_SEARCH_H

#include "plan/search_worker.h"

/* Local search on the worker's best plan: moves, swaps and reorders single tasks, mostly those
 * that are on a critical chain. Stops at the deadline, or when nothing helps any more.
 * Returns 0, or -1 (ENOMEM). */
int sx_local_search(struct sx_search_worker *worker, double deadline);

#endif
