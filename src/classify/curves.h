#ifndef SEXTANT_CLASSIFY_CURVES_H
#define SEXTANT_CLASSIFY_CURVES_H

#include "classify/distance.h"
#include "job/usage.h"

/* One run's curves: at least one point, in order of time. The last lasts as long as the one before
 * it. */
struct sx_curves {
    const char *run, *type;
    struct sx_usage_point *points;
    int count;
    int cpus; /* that the shares are of, or 0 if that is not known */
};

double sx_curves_duration(const struct sx_curves *curves, int point);

/* Cuts the run into slices of equal weight, and gives the weighted mean of a value in each. weigh
 * gives a point's weight and its value, which may be NaN. So may a slice's mean. */
void sx_curves_resample(const struct sx_curves *curves,
                        double (*weigh)(const struct sx_curves *, int point, int channel,
                                        double *value),
                        int channel, double means[SX_CURVE_POINTS]);

/* The share of the CPUs that I/O kept idle at a point, or NaN. */
double sx_curves_io_wait(const struct sx_usage_point *point);

#endif
