#ifndef SEXTANT_PLAN_TASK_ORDER_H
#define SEXTANT_PLAN_TASK_ORDER_H

#include <stdint.h>

struct sx_problem;

/* Ways to put tasks in an order. */

/* Takes in turn the task of highest priority whose parents are all taken; the lower number wins a
 * tie. Returns how many were taken (fewer than all means a cycle), or -1 (ENOMEM). */
int sx_task_order_topological(const struct sx_problem *problem, const double *priority, int *order);

/* Sorts from[] into to[] by key[task], which is not negative: upward, or downward if sign is -1.
 * Keys are compared in single precision, so that sums that differ only by rounding tie, and
 * ties keep their order. scratch holds 2 * count elements. from may be to. */
void sx_task_order_sort(const double *key, int sign, const int *from, int *to, int count,
                        uint64_t *scratch);

#endif
