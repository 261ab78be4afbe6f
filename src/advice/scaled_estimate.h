#ifndef SEXTANT_ADVICE_SCALED_ESTIMATE_H
#define SEXTANT_ADVICE_SCALED_ESTIMATE_H

#include "advice/ranking.h"

/* One of the profile's estimates, moved by the optimiser's answers: to the job's own count, and on
 * a type where it has no runs, to what like jobs have shown. point is for that type and count. The
 * bounds that limits rest on never fall below what the profile's own runs gave. */
struct sx_type_estimate sx_scaled_estimate(const struct sx_ranking *ranking,
                                           const struct sx_type_estimate *estimate,
                                           struct sx_scaling_point point);

#endif
