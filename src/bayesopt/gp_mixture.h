#ifndef SEXTANT_BAYESOPT_GP_MIXTURE_H
#define SEXTANT_BAYESOPT_GP_MIXTURE_H

#include "bayesopt/feature_space.h"

/* The auto method. Sets choice->next, unless all were tried, and fills in the prospects.
 * Returns 0, or -1 (ENOMEM, EDOM). */
int sx_gp_mixture_suggest(const struct sx_feature_space *space, struct sx_bo_suggestion *suggestion,
                          struct sx_bo_posterior *posteriors, struct sx_error *err);

#endif
