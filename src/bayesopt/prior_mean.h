#ifndef SEXTANT_BAYESOPT_PRIOR_MEAN_H
#define SEXTANT_BAYESOPT_PRIOR_MEAN_H

#include "bayesopt/feature_space.h"

/* Prior mean functions of log run time for the target, up to a constant, transferred from the
 * source workloads. Each source's is the posterior mean of a Gaussian process around a common
 * function. That is the sources' average by their relevance, shrunk towards a power law in the
 * features and RP-CH's rule. Starts zeroed. */
struct sx_prior_mean {
    double *common;       /* by point */
    double *sources;      /* by source, and then by point */
    double coverage;      /* 0 with no sources, and near 1 with many runs of many */
    double relevance;     /* of all sources together */
    double type_variance; /* of the target's random effect of a type, around the common function */
};

/* Returns 0, or -1 (ENOMEM, EDOM); clear it in either case. */
int sx_prior_mean_fit(struct sx_prior_mean *mean, const struct sx_feature_space *space,
                      struct sx_error *err);
void sx_prior_mean_clear(struct sx_prior_mean *mean);

/* The covariance of a workload's deviations from the common function at two points: the sum of a
 * linear kernel, a Matern kernel, and random effects of the node type and of its family. */
double sx_prior_mean_kernel(const struct sx_bo_point *a, const struct sx_bo_point *b,
                            double type_variance);

/* What a Gaussian process is fitted to: the measurements that say something of the time. */
struct sx_prior_mean_responses {
    int points[SX_BO_MAX_MEASUREMENTS], count;
    double log_times[SX_BO_MAX_MEASUREMENTS], variances[SX_BO_MAX_MEASUREMENTS];
};

/* Leaves out early failures. The deadline may be NaN. */
void sx_prior_mean_responses(struct sx_prior_mean_responses *y, const struct sx_bo_workload *data,
                             double deadline_s);

#endif
