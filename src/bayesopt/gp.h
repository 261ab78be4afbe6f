#ifndef SEXTANT_BAYESOPT_GP_H
#define SEXTANT_BAYESOPT_GP_H

#include <math.h>

struct sx_error;

/* Gaussian-process regression with mean 0, by Cholesky factorisation. Starts zeroed. */
struct sx_gp {
    int count;
    double *factor; /* lower Cholesky factor, by columns */
    double log_det; /* of the factor */
};

/* covariance(context, i, j) is that of observations i and j, noise included.
 * Returns 0, or -1 (ENOMEM, EDOM). */
int sx_gp_fit(struct sx_gp *gp, int count, double (*covariance)(const void *, int, int),
              const void *context, struct sx_error *err);
void sx_gp_clear(struct sx_gp *gp);

/* Whitens, in place, vectors of count values that lie one after another. For whitened
 * observations y, and a point's whitened covariances k with them, the posterior mean is k.y, and
 * the variance falls by k.k. */
void sx_gp_whiten(const struct sx_gp *gp, double *vectors, int vector_count);

/* Multiplies by the inverse of the covariance, in place. For observations y this gives the weights
 * a, and the posterior mean at a point with plain covariances k is k.a. */
void sx_gp_solve(const struct sx_gp *gp, double *values);

static inline double sx_gp_dot(const double *a, const double *b, int count)
{
    double sum = 0;

    for (int i = 0; i < count; i++)
        sum += a[i] * b[i];
    return sum;
}

/* Matern 5/2, of a squared distance. */
static inline double sx_gp_matern(double squared_distance)
{
    double r = sqrt(5 * squared_distance);

    return (1 + r + r * r / 3) * exp(-r);
}

#endif
