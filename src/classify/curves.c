#include "classify/curves.h"

#include <math.h>

#include "common/array.h"

/* Traffic up to the first keeps nothing waiting. The second, on top of that, keeps a job waiting
 * all the time. */
#define QUIET_MBPS 20.0
#define SATURATED_MBPS 200.0

double sx_curves_duration(const struct sx_curves *curves, int point)
{
    int next = SX_MIN(point + 1, curves->count - 1);

    return next > 0 ? curves->points[next].t - curves->points[next - 1].t : 1;
}

void sx_curves_resample(const struct sx_curves *curves,
                        double (*weigh)(const struct sx_curves *, int point, int channel,
                                        double *value),
                        int channel, double means[SX_CURVE_POINTS])
{
    double known[SX_CURVE_POINTS] = {0}, sums[SX_CURVE_POINTS] = {0}, total = 0, at = 0, value;

    for (int i = 0; i < curves->count; i++)
        total += weigh(curves, i, channel, &value);
    for (int i = 0; total > 0 && i < curves->count; i++) {
        double end = at + weigh(curves, i, channel, &value) / total * SX_CURVE_POINTS;

        for (int s = (int)at; !isnan(value) && s < SX_CURVE_POINTS && s < end; s++) {
            double overlap = fmin(end, s + 1) - fmax(at, s);

            known[s] += overlap;
            sums[s] += overlap * value;
        }
        at = end;
    }
    for (int s = 0; s < SX_CURVE_POINTS; s++)
        means[s] = known[s] > 1e-9 ? sums[s] / known[s] : NAN;
}

/* The kernel's iowait leaves out waits for the network and for asynchronous I/O, so heavy traffic
 * beside idle CPUs counts too. The sampler's iowait has them already. */
double sx_curves_io_wait(const struct sx_usage_point *point)
{
    const double *value = point->value;
    double traffic = fmax(value[SX_CHANNEL_DISK], value[SX_CHANNEL_NET]);

    if (!isnan(value[SX_CHANNEL_CPU_WAIT]) || isnan(traffic))
        return value[SX_CHANNEL_IOWAIT];
    return fmax(value[SX_CHANNEL_IOWAIT],
                fmax(fmin((traffic - QUIET_MBPS) / SATURATED_MBPS, 1 - value[SX_CHANNEL_CPU]), 0));
}
