#ifndef SEXTANT_CLASSIFY_CLASSIFY_H
#define SEXTANT_CLASSIFY_CLASSIFY_H

#include "classify/curves.h"
#include "classify/kmeans.h"
#include "job/class.h"
#include "job/gpu_usage.h"

/* What was measured of a run. The first form that is given picks the classifier. */
struct sx_classify_input {
    /* Sampled curves: the class of the nearest reference curve, by this metric (auto is Frechet).
     */
    const struct sx_curves *curves;
    enum sx_metric metric;
    /* Ratios from accounting: the nearer K-means centre, which is never the mixed class. */
    const struct sx_kmeans_point *ratios;
    /* Totals in any one unit: thresholds on io_wait / busy. busy includes the wait. */
    double busy, io_wait;
};

/* Whether a run is CPU-bound, I/O-bound or mixed; unknown if it was not measured. Only curves can
 * also show that it is idle or GPU-bound. For the other forms, the two calls below do. */
enum sx_job_class sx_classify(const struct sx_classify_input *input);

/* Whether a run of that length did next to nothing, given its seconds on a CPU or waiting for I/O.
 */
bool sx_classify_is_idle(double busy_seconds, double seconds);

/* The class of a run, given the one that its CPUs and its I/O alone give it. */
enum sx_job_class sx_classify_with_gpus(enum sx_job_class class, const struct sx_gpu_usage *gpu);

#endif
