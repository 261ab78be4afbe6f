#ifndef SEXTANT_PREDICT_CHANGEPOINT_H
#define SEXTANT_PREDICT_CHANGEPOINT_H

#include "predict/fit.h"

/* A fit of how a kind behaves now: with the likeliest knee, and allowing for changes. */
struct sx_changepoint_fit {
    struct sx_fit *fit; /* the caller owns it; NULL means ENOMEM */
    double level_se;    /* of the level, which a recent change adds to the fit's own */
};

/* The samples, oldest first and at least one, are used as scratch. */
struct sx_changepoint_fit sx_changepoint_fit(struct sx_sample *samples, int count,
                                             const struct sx_fit_prior *prior);

/* With the likeliest knee, but as if nothing had changed. The caller owns the result. NULL means
 * ENOMEM. */
struct sx_fit *sx_fit_with_best_knot(const struct sx_sample *samples, int count,
                                     const struct sx_fit_prior *prior);

#endif
