#ifndef SEXTANT_SAMPLE_DOWNSAMPLER_H
#define SEXTANT_SAMPLE_DOWNSAMPLER_H

#include "job/usage.h"

/* Keeps curves of any length in a fixed space: when its bins are full, neighbours merge in pairs.
 * Time-weighted means are preserved. Starts zeroed. */
struct sx_downsampler {
    struct sx_downsampler_bin {
        double seconds;
        double sum[SX_CHANNELS], known[SX_CHANNELS]; /* both weighted by seconds */
    } bins[SX_USAGE_MAX_POINTS];
    int count;
    double bin_seconds; /* in seconds, at which a bin is full */
};

/* values has the means over that many seconds, by channel. NaN is unknown. */
void sx_downsampler_add(struct sx_downsampler *downsampler, double seconds, const double *values);

/* Fills up to SX_USAGE_MAX_POINTS points, and returns their number. */
int sx_downsampler_points(const struct sx_downsampler *downsampler, struct sx_usage_point *points);

#endif
