#ifndef SEXTANT_PREDICT_CALIBRATION_H
#define SEXTANT_PREDICT_CALIBRATION_H

#include "predict/distribution.h"

/* Keeps score of a model's p10, p50 and p90, and moves each to the probability at which it holds as
 * often as it should (adaptive conformal inference). Starts zeroed. */

enum {
    SX_CALIBRATED_QUANTILES = 3
};

struct sx_calibration {
    double shift[SX_CALIBRATED_QUANTILES]; /* of each one's probability */
};

/* The probabilities at which to read the model, for each point of a calibrated distribution. */
void sx_calibration_probabilities(const struct sx_calibration *calibration,
                                  double probabilities[SX_DISTRIBUTION_POINTS]);

/* Takes a calibrated distribution that was predicted, and the value that came. A whole run
 * has the weight 1. */
void sx_calibration_update(struct sx_calibration *calibration,
                           const struct sx_distribution *predicted, double value, double weight);

#endif
