#ifndef SEXTANT_CLASSIFY_DISTANCE_H
#define SEXTANT_CLASSIFY_DISTANCE_H

/* How unlike two curves of the same number of points are. */

enum sx_metric {
    SX_METRIC_AUTO,      /* the mean gap along the best warping path that stays near the diagonal */
    SX_METRIC_FRECHET,   /* the widest gap along the best warping path */
    SX_METRIC_EUCLIDEAN, /* the root of the mean square gap, with no warping */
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
    float epsilon;        /* for LCSS: the gap within which two points match */
};

/* May give INFINITY as soon as the distance is sure to be over the limit. */
float sx_distance(const struct sx_metric_opts *opts, const float *a, const float *b, float limit);

#endif
