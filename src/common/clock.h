#ifndef SEXTANT_COMMON_CLOCK_H
#define SEXTANT_COMMON_CLOCK_H

#include <time.h>

static inline double sx_clock_read(clockid_t clock)
{
    struct timespec now;

    clock_gettime(clock, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

/* Seconds that never jump, for budgets and timeouts. */
static inline double sx_clock_steady(void)
{
    return sx_clock_read(CLOCK_MONOTONIC);
}

/* Seconds since the epoch, as Slurm counts them. */
static inline double sx_clock_wall(void)
{
    return sx_clock_read(CLOCK_REALTIME);
}

#endif
