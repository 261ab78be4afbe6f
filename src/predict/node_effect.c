#include "predict/node_effect.h"

#include <math.h>

#define HALF_LIFE_S 86400.0
#define MAX_DELAY_S 60.0 /* by which a run may have ended before the last one */
#define PROCESS_SD 0.01  /* of the effect from one run to the next */
#define OUTLIER_Z 2.0
#define MAX_EFFECT 2.3 /* a factor of 10 */

double sx_node_effect_at(const struct sx_node_effect *node, double now)
{
    return node->effect * exp2(-fabs(now - node->updated) / HALF_LIFE_S);
}

void sx_node_effect_set(struct sx_node_effect *node, double effect, double time)
{
    if (time >= node->updated) {
        node->effect = fmax(fmin(effect, MAX_EFFECT), -MAX_EFFECT);
        node->updated = time;
    }
}

/* One outlier is put down to the job, and clipped. Two in a row, of the same sign, are a jump in
 * the node's effect, so the variance is reset to let the filter follow. */
void sx_node_effect_update(struct sx_node_effect *node, double log_value,
                           struct sx_predictive expected, double now)
{
    if (now < node->updated - MAX_DELAY_S)
        return;

    double effect = sx_node_effect_at(node, now), innovation = log_value - expected.mean - effect;
    double noise =
        expected.residual_sd * expected.residual_sd + expected.mean_se * expected.mean_se;
    double variance = node->variance + PROCESS_SD * PROCESS_SD,
           z_score = innovation / sqrt(variance + noise);

    if (fabs(z_score) > OUTLIER_Z && fabs(node->z_score) > OUTLIER_Z &&
        z_score * node->z_score > 0) {
        innovation *= fmin(node->z_score / z_score, 1);
        variance = fmax(variance, innovation * innovation);
    } else if (fabs(z_score) > OUTLIER_Z) {
        innovation *= OUTLIER_Z / fabs(z_score);
    }

    double gain = variance / (variance + noise);

    *node = (struct sx_node_effect){
        .effect = fmax(fmin(effect + gain * innovation, MAX_EFFECT), -MAX_EFFECT),
        .variance = (1 - gain) * variance,
        .z_score = z_score,
        .updated = fmax(now, node->updated),
    };
}
