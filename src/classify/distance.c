#include "classify/distance.h"

#include <math.h>
#include <stddef.h>

#include "common/array.h"

/* The half-width of the Sakoe-Chiba band. */
enum {
    BAND = SX_CURVE_POINTS / 4
};

const char *const sx_metric_names[] = {"auto", "frechet", "euclidean", "lcss", NULL};

static inline float squared_distance(const struct sx_metric_opts *opts, const float *a, int i,
                                     const float *b, int j)
{
    const float *p = a + (ptrdiff_t)i * opts->width, *q = b + (ptrdiff_t)j * opts->width;
    float sum = 0;

    for (int k = 0; k < opts->width; k++)
        sum += opts->weights[k] * (p[k] - q[k]) * (p[k] - q[k]);
    return sum;
}

static float euclidean(const struct sx_metric_opts *opts, const float *a, const float *b)
{
    float sum = 0;

    for (int i = 0; i < SX_CURVE_POINTS; i++)
        sum += squared_distance(opts, a, i, b, i);
    return sqrtf(sum / SX_CURVE_POINTS);
}

/* DTW sums the costs along a warping path, and Frechet takes their maximum. Cell j + 1 of a row has
 * the best path that ends at point j of b. In DTW a diagonal step counts twice (the symmetric step
 * pattern), so that every path has the same weight. */
static float warped(const struct sx_metric_opts *opts, const float *a, const float *b, float limit)
{
    int is_dtw = opts->metric == SX_METRIC_AUTO, band = is_dtw ? BAND : SX_CURVE_POINTS;
    float rows[2][SX_CURVE_POINTS + 1], weight = is_dtw ? 2 * SX_CURVE_POINTS : 1;

    for (int j = 0; j <= SX_CURVE_POINTS; j++)
        rows[0][j] = rows[1][j] = INFINITY;
    rows[1][0] = 0;
    for (int i = 0; i < SX_CURVE_POINTS; i++) {
        float *row = rows[i % 2], *above = rows[1 - i % 2], row_min = INFINITY;
        int first = SX_MAX(i - band, 0), last = SX_MIN(i + band, SX_CURVE_POINTS - 1);

        row[first] = INFINITY;
        for (int j = first; j <= last; j++) {
            float cost = sqrtf(squared_distance(opts, a, i, b, j));
            float beside = SX_MIN(row[j], above[j + 1]);

            row[j + 1] = is_dtw ? cost + SX_MIN(beside, above[j] + cost)
                                : SX_MAX(cost, SX_MIN(beside, above[j]));
            row_min = SX_MIN(row_min, row[j + 1]);
        }
        if (row_min / weight > limit)
            return INFINITY;
    }
    return rows[(SX_CURVE_POINTS - 1) % 2][SX_CURVE_POINTS] / weight;
}

static float lcss(const struct sx_metric_opts *opts, const float *a, const float *b)
{
    int rows[2][SX_CURVE_POINTS + 1] = {0};

    for (int i = 0; i < SX_CURVE_POINTS; i++) {
        int *row = rows[i % 2], *above = rows[1 - i % 2];

        for (int j = 0; j < SX_CURVE_POINTS; j++)
            row[j + 1] = squared_distance(opts, a, i, b, j) <= opts->epsilon * opts->epsilon
                             ? above[j] + 1
                             : SX_MAX(row[j], above[j + 1]);
    }
    return 1 - (float)rows[(SX_CURVE_POINTS - 1) % 2][SX_CURVE_POINTS] / SX_CURVE_POINTS;
}

float sx_distance(const struct sx_metric_opts *opts, const float *a, const float *b, float limit)
{
    if (opts->metric == SX_METRIC_EUCLIDEAN)
        return euclidean(opts, a, b);
    return opts->metric == SX_METRIC_LCSS ? lcss(opts, a, b) : warped(opts, a, b, limit);
}
