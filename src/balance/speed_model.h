#ifndef SEXTANT_BALANCE_SPEED_MODEL_H
#define SEXTANT_BALANCE_SPEED_MODEL_H

#include <stdbool.h>

/* Measures workers. An item takes its cost times its worker's pace, times lognormal noise. Neither
 * how cost follows size nor how large the noise is can be known beforehand. So each worker has a
 * Kalman filter for every pairing of a shape and a noise, and the pairing that has predicted best
 * is believed. Sizes are relative to the mean size. */

enum {
    SX_COST_CURVES = 9,
    SX_SPEED_HYPOTHESES = 4 * SX_COST_CURVES
};

/* Starts zeroed. */
struct sx_speed_model {
    double evidence[SX_SPEED_HYPOTHESES];
    double
        levels[SX_SPEED_HYPOTHESES]; /* the measured workers' log paces less their priors, summed */
    int measured, best;
};

/* One worker. Starts zeroed, and may then be given a prior. */
struct sx_speed_filter {
    double prior; /* the log of how much slower than an average worker it is thought to be */
    bool learned; /* the prior comes from history */
    int readings;
    float mean[SX_SPEED_HYPOTHESES], variance[SX_SPEED_HYPOTHESES];
};

/* The cost of some items under each shape. Starts zeroed. */
struct sx_work_cost {
    double by_shape[SX_COST_CURVES];
};

struct sx_speed_estimate {
    double pace;  /* seconds for a unit of cost; before any measurement, merely very large */
    double doubt; /* of its logarithm */
};

/* Adds an item times over; -1 takes it out. */
void sx_work_cost_add(struct sx_work_cost *cost, double size, int times);

void sx_speed_model_update(struct sx_speed_model *gauge, struct sx_speed_filter *dial,
                           const struct sx_work_cost *cost, double seconds);

/* These go by the best theory. */
struct sx_speed_estimate sx_speed_model_estimate(const struct sx_speed_model *gauge,
                                                 const struct sx_speed_filter *dial);
double sx_speed_model_noise(const struct sx_speed_model *gauge);
double sx_speed_model_total(const struct sx_speed_model *gauge, const struct sx_work_cost *cost);
double sx_speed_model_cost(const struct sx_speed_model *gauge, double size);

/* Whether even the smallest items have taken time in proportion to their size. */
bool sx_speed_model_is_proportional(const struct sx_speed_model *gauge);

/* The size that has this cost; negative if every item costs more. */
double sx_speed_model_size(const struct sx_speed_model *gauge, double cost);

#endif
