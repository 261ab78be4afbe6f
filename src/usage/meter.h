#ifndef SEXTANT_METER_H
#define SEXTANT_METER_H

#include <stdbool.h>

#include "usage/tree.h"
#include "usage/usage.h"

/* Turns glances at a step's processes into its curves and totals. */

/* Counts the growth of a sum that loses the share of any process that nobody waits for. */
struct sx_counter {
    double level;
    bool fell;
};

/* Start with usage.cpus and node_memory set, net_bytes NaN, and the rest zeroed. */
struct sx_meter {
    struct sx_usage usage;
    double node_memory, net_bytes;
    struct sx_counter cpu, disk, io;
    struct sx_recorder recorder;
};

/* The glance ends a span of that many seconds. Its sums include the tasks that have ended. */
void sx_meter_add(struct sx_meter *meter, double seconds, const struct sx_glance *glance);

#endif
