#ifndef SEXTANT_CLASSIFY_DISTANCE_H
#define SEXTANT_CLASSIFY_DISTANCE_H

/* Distances between two curves of the same number of points. */

enum sx_metric {
    SX_METRIC_AUTO,      /* dynamic time warping (DTW) within a Sakoe-Chiba band */
    SX_METRIC_FRECHET,   /* the discrete Frechet distance */
    SX_METRIC_EUCLIDEAN, /* root mean square, with no warping */
    SX_METRIC_LCSS,      /* the share of points outside the longest common subsequence */
};

/* By metric, up to NULL. */
extern const char *const sx_metric_names[];

enum {
    SX_CURVE_POINTS = 32
};

/* A curve is SX_CURVE_POINTS points, each of `width` floats. */
struct sx_metric_opts {
    enum sx_metric metric;
    int width;
    const float *weights; /* of each coordinate's square */
    float epsilon;        /* for LCSS: the distance within which two points match */
};

/* May abandon early, and give INFINITY, once the distance is sure to be over the limit. */
float sx_distance(const struct sx_metric_opts *opts, const float *a, const float *b, float limit);

#endif
