#ifndef SEXTANT_PREDICT_KNN_MIXTURE_H
#define SEXTANT_PREDICT_KNN_MIXTURE_H

#include "predict/distribution.h"
#include "predict/knn_features.h"

/* A job's distribution as a mixture of kernels around its neighbours' values, and the cluster's
 * prior. So it has as many modes as they have. The kernels' weights are a softmax of the features,
 * whose coefficients are learned by stochastic gradient ascent on a kernel score. */

enum sx_knn_kernel {
    SX_KNN_POINT,    /* the neighbour's very value */
    SX_KNN_SPREAD,   /* around it */
    SX_KNN_RESCALED, /* around the same share of the limit, if its limit was another */
    SX_KNN_CENSORED, /* anywhere from a running job's time so far to the limit */
    SX_KNN_KERNELS
};

enum {
    SX_KNN_MAX_RUNNING_NEIGHBOURS = 12,
    SX_KNN_MAX_NEIGHBOURS = SX_KNN_MAX_PAST_NEIGHBOURS + SX_KNN_MAX_RUNNING_NEIGHBOURS,
    SX_KNN_PRIOR_POINTS = 16,
};

/* Offsets from the built-in coefficients, with the sums of squared gradients that scale their steps
 * (RMSProp). Starts zeroed. */
struct sx_knn_offsets {
    float value[SX_KNN_KERNELS][SX_KNN_FEATURES], squares[SX_KNN_KERNELS][SX_KNN_FEATURES];
};

/* All that one prediction was made from. */
struct sx_knn_mixture {
    float log_limit; /* or NaN */
    float log_max;   /* that the value can reach; or INFINITY */
    /* The prior has its points one e-fold apart, from this value down. Their masses add up to 1. */
    float prior_top, prior[SX_KNN_PRIOR_POINTS];
    int count;
    struct sx_knn_neighbour neighbours[];
};

/* The coefficients are the built-in ones plus the cluster's offsets and the user's. The result has
 * the mixture's quantiles at these probabilities, which are ascending. */
struct sx_distribution sx_knn_mixture_quantiles(const struct sx_knn_mixture *mixture,
                                                const struct sx_knn_offsets *cluster,
                                                const struct sx_knn_offsets *user,
                                                const double probabilities[SX_DISTRIBUTION_POINTS]);

/* Takes one step towards coefficients that would have predicted this value better. */
void sx_knn_mixture_learn(const struct sx_knn_mixture *mixture, float log_value,
                          struct sx_knn_offsets *cluster, struct sx_knn_offsets *user);

#endif
