#ifndef SEXTANT_PREDICT_FIT_H
#define SEXTANT_PREDICT_FIT_H

#include <stdbool.h>
#include <stddef.h>

#include "predict/sample.h"

/* A Bayesian regression of one kind of job:
 *
 *   log value = level + curve of log size + sensitivity * type's pooled effect
 *               + type + run + index + noise
 *
 * Every term has a normal prior. A type's pooled effect is what other kinds have shown, so one
 * sample on one type already says something about all. The spreads of run, index and noise are
 * estimated. */
struct sx_fit;

/* A log value's distribution. */
struct sx_predictive {
    double mean;
    double residual_sd; /* the standard deviation from task to task */
    double mean_se;     /* that of the mean itself, which the tasks of a run share */
};

/* What one kind's samples say of one type, without the prior. */
struct sx_effect_estimate {
    int type;
    struct sx_normal effect; /* up to a constant that the kind's types share */
};

/* Fits the samples, oldest first, of which there is at least one. knee is the log size at which
 * the work on the input equals the fixed overhead, or NaN for a curve without one.
 * The caller owns the result. NULL means ENOMEM. */
struct sx_fit *sx_fit_create(const struct sx_sample *samples, int count,
                             const struct sx_fit_prior *prior, double knot);
void sx_fit_destroy(struct sx_fit *fit);

/* The log of how likely plain jobs' samples are with this knee, up to a constant. */
double sx_fit_likelihood(const struct sx_sample *samples, int count,
                         const struct sx_fit_prior *prior, double knot);

/* For plain jobs' samples that were fitted: had those from i on been 1 higher, the fit would have
 * risen by absorbed[i] in all at them. */
void sx_fit_step_leverage(const struct sx_fit *fit, const struct sx_sample *samples, int count,
                          double *leverage);

/* The degrees of freedom behind its spread. */
double sx_fit_residual_df(const struct sx_fit *fit);

size_t sx_fit_bytes(const struct sx_fit *fit);
bool sx_fit_uses_size(const struct sx_fit *fit);

/* For a task described like a sample. type is the belief in its type, should the fit lack it. */
struct sx_predictive sx_fit_predict(const struct sx_fit *fit, const struct sx_sample *task,
                                    struct sx_normal type);

/* The fit owns the result. */
const struct sx_effect_estimate *sx_fit_effect_estimates(const struct sx_fit *fit, int *count);

#endif
