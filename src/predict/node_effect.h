#ifndef SEXTANT_PREDICT_NODE_EFFECT_H
#define SEXTANT_PREDICT_NODE_EFFECT_H

#include "predict/fit.h"

/* A node's effect: the log of its slowdown against its type. A scalar Kalman filter tracks it, with
 * clipped innovations and a test for jumps. Starts zeroed. */
struct sx_node_effect {
    double effect, variance;
    double z_score; /* the last run's standardised innovation */
    double updated; /* when, in seconds */
};

/* The effect decays exponentially, so that a node that was avoided gets tried again. */
double sx_node_effect_at(const struct sx_node_effect *node, double now);

/* Sets the effect as of that time, unless something later is known. */
void sx_node_effect_set(struct sx_node_effect *node, double effect, double time);

/* The update for one run, given what was predicted for it on the node's type. A run that ended long
 * before the last one is ignored. */
void sx_node_effect_update(struct sx_node_effect *node, double log_value,
                           struct sx_predictive expected, double now);

#endif
