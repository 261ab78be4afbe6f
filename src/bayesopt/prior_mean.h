#ifndef SEXTANT_BAYESOPT_PRIOR_MEAN_H
#define SEXTANT_BAYESOPT_PRIOR_MEAN_H

#include "bayesopt/feature_space.h"

/* How log run time varies over the spots, up to a constant: for each peer, and in common. */

/* Starts zeroed. */
struct sx_prior_mean {
    double *common;  /* by spot */
    double *sources; /* by peer, and then by spot */
    double coverage; /* 0 with no peers, and near 1 with many runs of many */
};

/* Returns 0, or -1 (ENOMEM, EDOM). */
int sx_prior_mean_fit(struct sx_prior_mean *mean, const struct sx_feature_space *space,
                      struct sx_error *err);
void sx_prior_mean_clear(struct sx_prior_mean *mean);

/* How workloads differ from the common shape: the covariance of two spots' log times. */
double sx_prior_mean_kernel(const struct sx_bo_point *a, const struct sx_bo_point *b);

/* What a sighting says of the log time, and how noisy that is. False if it says nothing: a failure
 * that came early. */
bool sx_prior_mean_response(const struct sx_bo_workload *data, int index, double deadline_s,
                            double *log_time, double *variance);

#endif
