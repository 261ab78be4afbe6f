#include "classify/classify.h"

#include <math.h>

#include "common/stats.h"

/* Shares of the busy time that is spent waiting. */
#define MAX_CPU_CLASS_WAIT 0.2
#define MIN_IO_CLASS_WAIT 0.6

/* A run is idle unless it was busy for this long, and for this share of its time. Where the number
 * of its CPUs is not known, the last is the share of them all. */
#define MIN_BUSY_S 0.2
#define MIN_BUSY_SHARE 0.05
#define MIN_BUSY_SHARE_OF_ALL 0.005

#define MIN_GPU_CLASS_SHARE 0.5 /* of the time that its GPUs work */

/* The reference curves: this many shares of waiting, each spread evenly and in one phase. */
enum {
    REFERENCE_SHARES = 20
};

static enum sx_job_class class_by_share(double share)
{
    if (isnan(share))
        return SX_JOB_CLASS_UNKNOWN;
    if (share <= MAX_CPU_CLASS_WAIT)
        return SX_JOB_CLASS_CPU;
    return share < MIN_IO_CLASS_WAIT ? SX_JOB_CLASS_MIXED : SX_JOB_CLASS_IO;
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
static enum sx_job_class class_by_curves(const struct sx_curves *curves, enum sx_metric metric)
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
        return SX_JOB_CLASS_UNKNOWN;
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
    return class_by_share(sum / ties);
}

bool sx_classify_is_idle(double busy_seconds, double seconds)
{
    return busy_seconds < fmax(MIN_BUSY_S, MIN_BUSY_SHARE * seconds);
}

/* A program that waits for its GPU spins or sleeps, so with that unknown, its CPUs tell nothing. */
enum sx_job_class sx_classify_with_gpus(enum sx_job_class class, const struct sx_gpu_usage *gpu)
{
    if (gpu->count <= 0)
        return class;
    if (isnan(gpu->busy))
        return class == SX_JOB_CLASS_IO || class == SX_JOB_CLASS_MIXED ? class
                                                                       : SX_JOB_CLASS_UNKNOWN;
    return gpu->busy >= (class == SX_JOB_CLASS_IDLE ? MIN_BUSY_SHARE : MIN_GPU_CLASS_SHARE)
               ? SX_JOB_CLASS_GPU
               : class;
}

/* Over the points that have a value. */
struct curve_mean {
    double sum, seconds;
};

static void add_to_mean(struct curve_mean *mean, double value, double seconds)
{
    mean->sum += isnan(value) ? 0 : value * seconds;
    mean->seconds += isnan(value) ? 0 : seconds;
}

static enum sx_job_class classify_curves(const struct sx_curves *curves, enum sx_metric metric)
{
    struct curve_mean busy = {0}, gpu = {0};

    for (int i = 0; i < curves->count; i++) {
        const struct sx_usage_point *point = &curves->points[i];

        add_to_mean(&busy, point->value[SX_CHANNEL_CPU] + sx_curves_io_wait(point),
                    sx_curves_duration(curves, i));
        add_to_mean(&gpu, point->value[SX_CHANNEL_GPU], sx_curves_duration(curves, i));
    }

    bool idle = busy.seconds > 0 &&
                (curves->cpus > 0 ? sx_classify_is_idle(curves->cpus * busy.sum, busy.seconds)
                                  : busy.sum < MIN_BUSY_SHARE_OF_ALL * busy.seconds);

    return sx_classify_with_gpus(idle ? SX_JOB_CLASS_IDLE : class_by_curves(curves, metric),
                                 &(struct sx_gpu_usage){.count = gpu.seconds > 0,
                                                        .busy = gpu.sum / fmax(gpu.seconds, 1e-9)});
}

enum sx_job_class sx_classify(const struct sx_classify_input *input)
{
    if (input->curves)
        return classify_curves(input->curves, input->metric);
    if (input->ratios)
        return sx_kmeans_class(*input->ratios);
    return class_by_share(input->busy > 0 ? input->io_wait / input->busy : NAN);
}
