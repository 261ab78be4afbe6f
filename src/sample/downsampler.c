#include "sample/downsampler.h"

#include <math.h>

static void merge(struct sx_downsampler_bin *into, const struct sx_downsampler_bin *bin)
{
    into->seconds += bin->seconds;
    for (int c = 0; c < SX_CHANNELS; c++) {
        into->sum[c] += bin->sum[c];
        into->known[c] += bin->known[c];
    }
}

static void halve(struct sx_downsampler *downsampler)
{
    double seconds = 0;

    downsampler->count /= 2;
    for (size_t i = 0; i < (size_t)downsampler->count; i++) {
        downsampler->bins[i] = downsampler->bins[2 * i];
        merge(&downsampler->bins[i], &downsampler->bins[2 * i + 1]);
        seconds += downsampler->bins[i].seconds;
    }
    downsampler->bin_seconds = seconds / downsampler->count;
}

void sx_downsampler_add(struct sx_downsampler *downsampler, double seconds, const double *values)
{
    struct sx_downsampler_bin bin = {.seconds = seconds};
    struct sx_downsampler_bin *last =
        &downsampler->bins[downsampler->count ? downsampler->count - 1 : 0];

    for (int c = 0; c < SX_CHANNELS; c++) {
        bin.known[c] = isnan(values[c]) ? 0 : seconds;
        bin.sum[c] = isnan(values[c]) ? 0 : seconds * values[c];
    }
    /* A very short interval, such as a step's last, gets no point of its own. */
    if (downsampler->count &&
        (last->seconds + seconds / 2 < downsampler->bin_seconds || seconds < 0.05)) {
        merge(last, &bin);
        return;
    }
    if (downsampler->count == SX_USAGE_MAX_POINTS)
        halve(downsampler);
    downsampler->bins[downsampler->count++] = bin;
}

int sx_downsampler_points(const struct sx_downsampler *downsampler, struct sx_usage_point *points)
{
    double t = 0;

    for (int i = 0; i < downsampler->count; i++) {
        const struct sx_downsampler_bin *bin = &downsampler->bins[i];

        points[i].t = round(1e3 * t) / 1e3;
        for (int c = 0; c < SX_CHANNELS; c++)
            points[i].value[c] =
                bin->known[c] > 0 ? round(1e4 * bin->sum[c] / bin->known[c]) / 1e4 : NAN;
        t += bin->seconds;
    }
    return downsampler->count;
}
