#include "classify/distance.h"

#include <math.h>
#include <stddef.h>

#include "common/array.h"

/* How far out of step auto lets two curves be. */
enum {
    BAND = SX_CURVE_POINTS / 4
};

const char *const sx_metric_names[] = {"auto", "frechet", "euclidean", "lcss", NULL};

static inline float square_gap(const struct sx_metric_opts *ruler, const float *a, int i,
                               const float *b, int j)
{
    const float *p = a + (ptrdiff_t)i * ruler->width, *q = b + (ptrdiff_t)j * ruler->width;
    float sum = 0;

    for (int k = 0; k < ruler->width; k++)
        sum += ruler->weights[k] * (p[k] - q[k]) * (p[k] - q[k]);
    return sum;
}

static float euclidean(const struct sx_metric_opts *ruler, const float *a, const float *b)
{
    float sum = 0;

    for (int i = 0; i < SX_CURVE_POINTS; i++)
        sum += square_gap(ruler, a, i, b, i);
    return sqrtf(sum / SX_CURVE_POINTS);
}

/* Cell j + 1 of a row has the best path that ends at point j of b. When it sums, a step along both
 * curves counts twice, so that every path has the same weight. */
static float warped(const struct sx_metric_opts *ruler, const float *a, const float *b, float limit)
{
    int sums = ruler->metric == SX_METRIC_AUTO, band = sums ? BAND : SX_CURVE_POINTS;
    float rows[2][SX_CURVE_POINTS + 1], weight = sums ? 2 * SX_CURVE_POINTS : 1;

    for (int j = 0; j <= SX_CURVE_POINTS; j++)
        rows[0][j] = rows[1][j] = INFINITY;
    rows[1][0] = 0;
    for (int i = 0; i < SX_CURVE_POINTS; i++) {
        float *row = rows[i % 2], *above = rows[1 - i % 2], least = INFINITY;
        int first = SX_MAX(i - band, 0), last = SX_MIN(i + band, SX_CURVE_POINTS - 1);

        row[first] = INFINITY;
        for (int j = first; j <= last; j++) {
            float gap = sqrtf(square_gap(ruler, a, i, b, j));
            float beside = SX_MIN(row[j], above[j + 1]);

            row[j + 1] =
                sums ? gap + SX_MIN(beside, above[j] + gap) : SX_MAX(gap, SX_MIN(beside, above[j]));
            least = SX_MIN(least, row[j + 1]);
        }
        if (least / weight > limit)
            return INFINITY;
    }
    return rows[(SX_CURVE_POINTS - 1) % 2][SX_CURVE_POINTS] / weight;
}

static float lcss(const struct sx_metric_opts *ruler, const float *a, const float *b)
{
    int rows[2][SX_CURVE_POINTS + 1] = {0};

    for (int i = 0; i < SX_CURVE_POINTS; i++) {
        int *row = rows[i % 2], *above = rows[1 - i % 2];

        for (int j = 0; j < SX_CURVE_POINTS; j++)
            row[j + 1] = square_gap(ruler, a, i, b, j) <= ruler->near * ruler->near
                             ? above[j] + 1
                             : SX_MAX(row[j], above[j + 1]);
    }
    return 1 - (float)rows[(SX_CURVE_POINTS - 1) % 2][SX_CURVE_POINTS] / SX_CURVE_POINTS;
}

float sx_distance(const struct sx_metric_opts *ruler, const float *a, const float *b, float limit)
{
    if (ruler->metric == SX_METRIC_EUCLIDEAN)
        return euclidean(ruler, a, b);
    return ruler->metric == SX_METRIC_LCSS ? lcss(ruler, a, b) : warped(ruler, a, b, limit);
}
