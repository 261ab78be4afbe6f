#ifndef SEXTANT_CLASSIFY_CLASSIFY_H
#define SEXTANT_CLASSIFY_CLASSIFY_H

#include "classify/curves.h"
#include "classify/kmeans.h"
#include "job/class.h"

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

/* Whether a run is CPU-bound, I/O-bound or mixed. Unknown if it was never busy, or not measured. */
enum sx_job_class sx_classify(const struct sx_classify_input *input);

#endif
