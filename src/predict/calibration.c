#include "predict/calibration.h"

/* Small, since a burst of jobs may all miss before the first of them has ended. */
#define STEP 0.001

#define TIE 1e-4

static const struct calibrated_quantile {
    double probability, min_shift, max_shift;
    double tie; /* how much a value that equals the quantile counts as below it */
} quantiles[SX_CALIBRATED_QUANTILES] = {
    {.probability = 0.1, .min_shift = -0.08, .max_shift = 0.2, .tie = 0},
    {.probability = 0.5, .min_shift = -0.1, .max_shift = 0.1, .tie = 0.5},
    {.probability = 0.9, .min_shift = -0.2, .max_shift = 0.08, .tie = 1},
};

void sx_calibration_probabilities(const struct sx_calibration *calibration,
                                  double probabilities[SX_DISTRIBUTION_POINTS])
{
    for (int i = 0, next = 0; i < SX_DISTRIBUTION_POINTS; i++) {
        double wanted = sx_distribution_probability(i);

        next += next < SX_CALIBRATED_QUANTILES && wanted > quantiles[next].probability;

        bool first = next == 0, last = next == SX_CALIBRATED_QUANTILES;
        double from = first ? 0 : quantiles[next - 1].probability;
        double to = last ? 1 : quantiles[next].probability;
        double share = (wanted - from) / (to - from);

        probabilities[i] = wanted + (first ? 0 : (1 - share) * calibration->shift[next - 1]) +
                           (last ? 0 : share * calibration->shift[next]);
    }
}

void sx_calibration_update(struct sx_calibration *calibration,
                           const struct sx_distribution *predicted, double value, double weight)
{
    for (int i = 0; i < SX_CALIBRATED_QUANTILES; i++) {
        const struct calibrated_quantile *quantile = &quantiles[i];
        double gap = log(value / sx_distribution_quantile(predicted, quantile->probability));
        double below = fabs(gap) < TIE ? quantile->tie : gap < 0;
        double shift = calibration->shift[i] + weight * STEP * (quantile->probability - below);

        calibration->shift[i] = fmin(fmax(shift, quantile->min_shift), quantile->max_shift);
    }
}
