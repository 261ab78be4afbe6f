#ifndef SEXTANT_WAITS_MIXTURE_H
#define SEXTANT_WAITS_MIXTURE_H

#include <math.h>
#include <stdbool.h>
#include <stdint.h>

/* A mixture of experts, learned online. Each expert guesses a value. A network with one hidden
 * layer reads the guesses and some features, and gives each expert a weight, a shift and a scale.
 * The value's distribution is the weighted sum of logistic distributions around the shifted
 * guesses. It learns by maximum likelihood, also from values of which only a lower bound is known.
 */

enum {
    SX_MIXTURE_EXPERTS = 12,
    SX_MIXTURE_FEATURES = 34,
};

struct sx_mixture_input {
    float guess[SX_MIXTURE_EXPERTS];    /* NaN where an expert has none; at least one has */
    float feature[SX_MIXTURE_FEATURES]; /* finite, and within about -2 to 2 */
};

/* A value from 0 to about 12, or NaN, as a feature. */
static inline float sx_mixture_scaled(float value)
{
    return isnan(value) ? -1 : value / 4 - 0.5F;
}

struct sx_mixture_example {
    const struct sx_mixture_input *input;
    float value;
    bool censored; /* the value is a lower bound */
};

struct sx_mixture_output {
    float weight[SX_MIXTURE_EXPERTS], centre[SX_MIXTURE_EXPERTS], scale[SX_MIXTURE_EXPERTS];
};

struct sx_mixture;

/* Until it has learned, the experts have the given weights, of which none is 0, and no shift.
 * The caller owns the result. NULL means ENOMEM. */
struct sx_mixture *sx_mixture_create(const float weights[SX_MIXTURE_EXPERTS]);
void sx_mixture_destroy(struct sx_mixture *mixture); /* accepts NULL */

/* One step of gradient descent. */
void sx_mixture_train(struct sx_mixture *mixture, const struct sx_mixture_example *batch,
                      int count);

struct sx_mixture_output sx_mixture_predict(const struct sx_mixture *mixture,
                                            const struct sx_mixture_input *input);

/* The quantile at the probability that has these log odds. */
double sx_mixture_quantile(const struct sx_mixture_output *output, double log_odds);

#endif
