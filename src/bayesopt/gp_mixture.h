#ifndef SEXTANT_BAYESOPT_GP_MIXTURE_H
#define SEXTANT_BAYESOPT_GP_MIXTURE_H

#include "bayesopt/feature_space.h"

/* The auto method: constrained expected improvement under a mixture of Gaussian processes.
 *
 * The components model the target's log run time. They share a kernel and differ in their mean
 * function: that of one source workload or the common one, with or without a serial fraction
 * (Amdahl's law) or a knee beyond which CPUs no longer help, and with or without a step up where
 * memory runs short. The target's runs weight the components (Bayesian model averaging).
 *
 * Fills in the posteriors. Returns 0, or -1 (ENOMEM, EDOM). */
int sx_gp_mixture_rate(const struct sx_feature_space *space, struct sx_bo_posterior *posteriors,
                       struct sx_error *err);

#endif
