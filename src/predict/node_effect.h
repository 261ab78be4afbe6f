#ifndef SEXTANT_PREDICT_NODE_EFFECT_H
#define SEXTANT_PREDICT_NODE_EFFECT_H

#include "predict/fit.h"

/* Follows how much slower than its type one node is, as a logarithm. Starts zeroed. */
struct sx_node_effect {
    double effect, variance;
    double z_score; /* of the last run, in standard deviations */
    double updated; /* when, in seconds */
};

/* The effect fades with time, so that a node that was shunned gets tried again. */
double sx_node_effect_at(const struct sx_node_effect *node, double now);

/* Sets the effect as it was at that time, unless something later is known. */
void sx_node_effect_set(struct sx_node_effect *node, double effect, double time);

/* Takes in one run: its log value, and what was expected of it on the node's type. One that
 * ended long before the last says nothing of the node as it is. */
void sx_node_effect_update(struct sx_node_effect *node, double log_value,
                           struct sx_predictive expected, double now);

#endif
