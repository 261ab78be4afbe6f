#ifndef SEXTANT_BAYESOPT_RPCH_CHERRYPICK_H
#define SEXTANT_BAYESOPT_RPCH_CHERRYPICK_H

#include "bayesopt/feature_space.h"

/* The two published methods. Both fit one Gaussian process, with a Matern 5/2 kernel, to the log
 * cost of the target's own runs. CherryPick maximises expected improvement times the probability of
 * meeting the deadline. RP-CH minimises a lower confidence bound, mean - rate * sd, in which the
 * rate is from its rule (rpch_rule.h).
 *
 * Sets each posterior's priority. Returns 0, or -1 (ENOMEM, EDOM). */
int sx_rpch_cherrypick_rate(const struct sx_feature_space *space,
                            struct sx_bo_posterior *posteriors, struct sx_error *err);

#endif
