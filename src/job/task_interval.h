#ifndef SEXTANT_JOB_TASK_INTERVAL_H
#define SEXTANT_JOB_TASK_INTERVAL_H

#include <stdint.h>

/* Where and when a task ran, or was planned to. Times are seconds since the epoch. */
struct sx_task_interval {
    int64_t id;
    int task, cpus;
    const char *node;
    double start, end;
};

/* The node's name lasts only for the call. Returns 0, or -1 (ENOMEM) to stop. */
typedef int sx_task_interval_visitor(const struct sx_task_interval *interval, void *context);

#endif
