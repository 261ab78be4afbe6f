#ifndef SEXTANT_COMMON_STATS_H
#define SEXTANT_COMMON_STATS_H

/* The standard normal distribution, and order statistics. It needs only libm, so that the plugins
 * can link it. */

double sx_stats_normal_pdf(double z);
double sx_stats_normal_cdf(double z);

/* The inverse of the CDF. The probability is strictly between 0 and 1. */
double sx_stats_normal_quantile(double probability);

/* The inverse Mills ratio, pdf / (1 - CDF): the mean of a standard normal that is above z. */
double sx_stats_inverse_mills(double z);

/* The mean of max(best - X, 0) for a normal X, where an X above the limit, which may be infinite,
 * improves nothing. sd is above 0. */
double sx_stats_expected_improvement(double mean, double sd, double best, double limit);

/* These three sort the values, of which none is NaN, into ascending order. */
void sx_stats_sort(double *values, int count);

/* The quantile q, from 0 to 1, by linear interpolation. NaN if there are no values. */
double sx_stats_quantile(double *values, int count, double q);
double sx_stats_median(double *values, int count);

#endif
