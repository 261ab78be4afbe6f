#include "common/stats.h"

#include <math.h>

#include "common/array.h"

double sx_stats_normal_pdf(double z)
{
    return exp(-z * z / 2) / sqrt(2 * M_PI);
}

double sx_stats_normal_cdf(double z)
{
    return erfc(-z * M_SQRT1_2) / 2;
}

/* Newton's method, which from 0 never overshoots. It works in the lower tail, where the CDF keeps
 * its precision. */
double sx_stats_normal_quantile(double probability)
{
    double tail = probability > 0.5 ? 1 - probability : probability, z = 0, step;

    do {
        step = (sx_stats_normal_cdf(z) - tail) / sx_stats_normal_pdf(z);
        z -= step;
    } while (fabs(step) > 1e-9);
    return probability > 0.5 ? -z : z;
}

/* Far in the tail both terms underflow, so its asymptotic series is used there. */
double sx_stats_inverse_mills(double z)
{
    return z > 6 ? z + 1 / z : sx_stats_normal_pdf(z) / sx_stats_normal_cdf(-z);
}

double sx_stats_expected_improvement(double mean, double sd, double best, double limit)
{
    double z = (fmin(best, limit) - mean) / sd;

    return (best - mean) * sx_stats_normal_cdf(z) + sd * sx_stats_normal_pdf(z);
}

static int ascending(const void *a, const void *b)
{
    double x = *(const double *)a, y = *(const double *)b;

    return (x > y) - (x < y);
}

void sx_stats_sort(double *values, int count)
{
    sx_array_sort(values, count, sizeof(*values), ascending);
}

double sx_stats_quantile(double *values, int count, double q)
{
    if (count == 0)
        return NAN;
    sx_stats_sort(values, count);

    double position = q * (count - 1);
    int below = (int)position, above = SX_MIN(below + 1, count - 1);

    return values[below] + (position - below) * (values[above] - values[below]);
}

double sx_stats_median(double *values, int count)
{
    return sx_stats_quantile(values, count, 0.5);
}
