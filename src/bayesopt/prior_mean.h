#ifndef SEXTANT_BAYESOPT_PRIOR_MEAN_H
#define SEXTANT_BAYESOPT_PRIOR_MEAN_H

#include "bayesopt/feature_space.h"

/* Prior mean functions of log run time for the target, up to a constant, transferred from the
 * source workloads. Each source's is the posterior mean of a Gaussian process around a common
 * function. That is the sources' average, shrunk towards a power law in the features.
 * Starts zeroed. */
struct sx_prior_mean {
    double *common;  /* by point */
    double *sources; /* by source, and then by point */
    double coverage; /* 0 with no sources, and near 1 with many runs of many */
};

/* Returns 0, or -1 (ENOMEM, EDOM); clear it in either case. */
int sx_prior_mean_fit(struct sx_prior_mean *mean, const struct sx_feature_space *space,
                      struct sx_error *err);
void sx_prior_mean_clear(struct sx_prior_mean *mean);

/* The covariance of a workload's deviations from the common function at two points: the sum of a
 * linear kernel, a Matern kernel and a random effect of the node type. */
double sx_prior_mean_kernel(const struct sx_bo_point *a, const struct sx_bo_point *b);

/* A measurement as a response: its log time and noise variance. False if it says nothing of the
 * time, as for an early failure. */
bool sx_prior_mean_response(const struct sx_bo_workload *data, int index, double deadline_s,
                            double *log_time, double *variance);

#endif
