#include "classify/curves.h"

#include <math.h>

#include "common/array.h"
#include "common/stats.h"

/* Shares of the busy time that is spent waiting. */
#define MAX_CPU_CLASS_WAIT 0.2
#define MIN_IO_CLASS_WAIT 0.6

/* Traffic up to the first keeps nothing waiting. The second, on top of that, keeps a job waiting
 * all the time. */
#define QUIET_MBPS 20.0
#define SATURATED_MBPS 200.0

/* The reference curves: this many shares of waiting, each spread evenly and in one phase. */
enum {
    REFERENCE_SHARES = 20
};

const char *const sx_curves_classes[] = {"cpu", "mixed", "io", NULL};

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

const char *sx_curves_class_by_share(double share)
{
    return isnan(share)
               ? NULL
               : sx_curves_classes[(share > MAX_CPU_CLASS_WAIT) + (share >= MIN_IO_CLASS_WAIT)];
}

/* Time spent asleep, or waiting for a CPU that others have, weighs nothing. */
static double weigh_busy(const struct sx_curves *curves, int point, int channel, double *share)
{
    double waiting = sx_curves_io_wait(&curves->points[point]);
    double busy = curves->points[point].value[SX_CHANNEL_CPU] + waiting;

    (void)channel;
    *share = busy > 0 ? waiting / busy : NAN;
    return busy > 0 ? busy * sx_curves_duration(curves, point) : 0;
}

/* A curve here is the cumulative waiting over the slices, sorted by their share of waiting (a
 * generalised Lorenz curve). So the order of a run's phases does not count, and their length does,
 * which warping would otherwise hide. */
const char *sx_curves_class(const struct sx_curves *curves, enum sx_metric metric)
{
    const struct sx_metric_opts opts = {.metric =
                                            metric == SX_METRIC_AUTO ? SX_METRIC_FRECHET : metric,
                                        .width = 1,
                                        .weights = &(float){1},
                                        .epsilon = 0.5F / REFERENCE_SHARES};
    double slices[SX_CURVE_POINTS], waited = 0, sum = 0, ties = 0;
    float own[SX_CURVE_POINTS], reference[SX_CURVE_POINTS], min_distance = INFINITY;

    sx_curves_resample(curves, weigh_busy, 0, slices);
    if (isnan(slices[0]))
        return NULL;
    sx_stats_sort(slices, SX_CURVE_POINTS);
    for (int s = 0; s < SX_CURVE_POINTS; s++)
        own[s] = (float)(waited += slices[s] / SX_CURVE_POINTS);
    for (int i = 0; i < 2 * REFERENCE_SHARES; i++) {
        double share = (i % REFERENCE_SHARES + 0.5) / REFERENCE_SHARES;

        for (int s = 0; s < SX_CURVE_POINTS; s++) {
            double done = (s + 1.0) / SX_CURVE_POINTS;

            reference[s] = (float)(i < REFERENCE_SHARES ? share * done : fmax(done - 1 + share, 0));
        }

        float distance = sx_distance(&opts, own, reference, min_distance);

        if (distance < min_distance) {
            min_distance = distance;
            sum = ties = 0;
        }
        sum += distance == min_distance ? share : 0;
        ties += distance == min_distance;
    }
    return sx_curves_class_by_share(sum / ties);
}
