#ifndef SEXTANT_SAMPLE_ACCUMULATOR_H
#define SEXTANT_SAMPLE_ACCUMULATOR_H

#include <stdbool.h>

#include "sample/downsampler.h"
#include "sample/proc_tree.h"

/* Turns samples of a step's processes into its curves and totals. */

/* A sum of the processes' counters. It falls when one exits and no parent waits for it. */
struct sx_accumulator_counter {
    double last;
    bool fell;
};

/* Start with usage.cpus and node_bytes set, net_bytes NaN, and the rest zeroed. */
struct sx_accumulator {
    struct sx_usage usage;
    double node_bytes, net_bytes;
    double gpu_busy; /* the latest value of its channel, for a step with GPUs */
    struct sx_accumulator_counter cpu, disk, io;
    struct sx_downsampler downsampler;
};

/* The sample ends an interval of that many seconds. Its sums include the tasks that have ended. */
void sx_accumulator_add(struct sx_accumulator *accumulator, double seconds,
                        const struct sx_proc_sample *sample);

#endif
