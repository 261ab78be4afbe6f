#ifndef SEXTANT_PREDICT_CHANGEPOINT_H
#define SEXTANT_PREDICT_CHANGEPOINT_H

#include "predict/fit.h"

/* Change-point detection: a z-test for a shift of level in a fit's residuals, latest first. Samples
 * from before a shift are moved to the new level, and fitted again. */
struct sx_changepoint_fit {
    struct sx_fit *fit; /* the caller owns it; NULL means ENOMEM */
    double level_se;    /* the shift's standard error, while moved samples are still in the fit */
};

/* The samples, oldest first and at least one, are used as scratch. */
struct sx_changepoint_fit sx_changepoint_fit(struct sx_sample *samples, int count,
                                             const struct sx_fit_prior *prior);

#endif
