#ifndef SEXTANT_PREDICT_FIT_H
#define SEXTANT_PREDICT_FIT_H

#include <stdbool.h>
#include <stddef.h>

#include "predict/sample.h"

/* A Bayesian linear mixed model of one kind of job:
 *
 *   log value = intercept + f(log size) + sensitivity * the type's pooled effect
 *               + g(log CPUs) + slope * log nodes + type + array + index + noise
 *
 * Every coefficient has a normal prior, and type, array and index are random effects. Their
 * variances and that of the noise are estimated by empirical Bayes. The pooled effect comes from
 * other kinds, so one sample on one type already gives a prediction for every type. */
struct sx_fit;

/* The predictive distribution of a log value: a normal, whose variance is the sum of both squares.
 */
struct sx_predictive {
    double mean;
    double residual_sd; /* from task to task */
    double mean_se;     /* the standard error of the mean: an error that an array's tasks share */
};

/* One kind's estimate of one type's effect, and its variance. */
struct sx_effect_estimate {
    int type;
    struct sx_normal effect; /* up to a constant that the kind's types share */
};

/* Fits the samples, oldest first, of which there is at least one, with the likeliest knot in f.
 * The caller owns the result. NULL means ENOMEM. */
struct sx_fit *sx_fit_create(const struct sx_sample *samples, int count,
                             const struct sx_fit_prior *prior);
void sx_fit_destroy(struct sx_fit *fit);

/* Sets leverage[i] to s'Hs, where H is the hat matrix and s is a unit step at sample i: how much of
 * such a step the fit would absorb. The samples are those that were fitted, all of plain jobs. */
void sx_fit_step_leverage(const struct sx_fit *fit, const struct sx_sample *samples, int count,
                          double *leverage);

/* The residual degrees of freedom, those of the variance's prior included. */
double sx_fit_residual_df(const struct sx_fit *fit);

size_t sx_fit_bytes(const struct sx_fit *fit);
bool sx_fit_uses_size(const struct sx_fit *fit);

/* The task's log_value is not read. type is the effect of its type, should the fit lack it. */
struct sx_predictive sx_fit_predict(const struct sx_fit *fit, const struct sx_sample *task,
                                    struct sx_normal type);

/* The types' effects, not shrunk towards their prior. The fit owns the result. */
const struct sx_effect_estimate *sx_fit_effect_estimates(const struct sx_fit *fit, int *count);

#endif
