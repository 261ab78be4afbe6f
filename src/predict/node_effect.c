#include "predict/node_effect.h"

#include <math.h>

#define HALF_LIFE 86400.0
#define LATEST 60.0 /* seconds by which a run may have ended before the last one */
#define DRIFT 0.01  /* of the effect from one run to the next */
#define SURPRISING 2.0
#define MOST 2.3 /* a factor of 10 */

double sx_node_effect_at(const struct sx_node_effect *pace, double now)
{
    return pace->effect * exp2(-fabs(now - pace->updated) / HALF_LIFE);
}

void sx_node_effect_set(struct sx_node_effect *pace, double effect, double when)
{
    if (when >= pace->updated) {
        pace->effect = fmax(fmin(effect, MOST), -MOST);
        pace->updated = when;
    }
}

/* A Kalman filter that allows for jumps. One odd run is put down to the job, and two in a row,
 * in the same direction, to the node. */
void sx_node_effect_update(struct sx_node_effect *pace, double log_value,
                           struct sx_predictive expected, double now)
{
    if (now < pace->updated - LATEST)
        return;

    double effect = sx_node_effect_at(pace, now), miss = log_value - expected.mean - effect;
    double noise =
        expected.residual_sd * expected.residual_sd + expected.mean_se * expected.mean_se;
    double variance = pace->variance + DRIFT * DRIFT, surprise = miss / sqrt(variance + noise);

    if (fabs(surprise) > SURPRISING && fabs(pace->surprise) > SURPRISING &&
        surprise * pace->surprise > 0) {
        miss *= fmin(pace->surprise / surprise, 1);
        variance = fmax(variance, miss * miss);
    } else if (fabs(surprise) > SURPRISING) {
        miss *= SURPRISING / fabs(surprise);
    }

    double gain = variance / (variance + noise);

    *pace = (struct sx_node_effect){fmax(fmin(effect + gain * miss, MOST), -MOST),
                                    (1 - gain) * variance, surprise, fmax(now, pace->updated)};
}
