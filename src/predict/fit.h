#ifndef SEXTANT_FIT_H
#define SEXTANT_FIT_H

#include <stdbool.h>

#include "predict/sample.h"

/* A Bayesian regression of one kind of job:
 *
 *   log value = level + slope * log size + bend * log size^2 + type + run + index + noise
 *
 * Every term has a normal prior. A type's is what other kinds have shown, so one sample on one
 * type already says something about all. The spreads of run, index and noise are estimated. */
struct sx_fit;

/* A log value's distribution. */
struct sx_guess {
    double mean;
    double spread; /* the standard deviation from task to task */
    double doubt;  /* that of the mean itself, which the tasks of a run share */
};

/* What one kind's samples say of one type, without the prior. */
struct sx_evidence {
    int type;
    struct sx_belief effect; /* up to a constant that the kind's types share */
};

/* Fits the samples, oldest first, of which there is at least one. If sized, all have a size.
 * types is by type. The caller owns the result. NULL means ENOMEM. */
struct sx_fit *sx_fit_create(const struct sx_sample *samples, int count, bool sized,
                             const struct sx_belief *types, const struct sx_priors *priors);
void sx_fit_destroy(struct sx_fit *fit);

bool sx_fit_is_sized(const struct sx_fit *fit);

/* For a task described like a sample. type is the belief in its type, should the fit lack it. */
struct sx_guess sx_fit_guess(const struct sx_fit *fit, const struct sx_sample *task,
                             struct sx_belief type);

/* The fit owns the result. */
const struct sx_evidence *sx_fit_evidence(const struct sx_fit *fit, int *count);

#endif
