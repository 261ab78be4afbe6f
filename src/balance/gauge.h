#ifndef SEXTANT_GAUGE_H
#define SEXTANT_GAUGE_H

#include <stdbool.h>

/* Measures workers. An item takes its cost times its worker's pace, times lognormal noise. Neither
 * how cost follows size nor how large the noise is can be known beforehand. So each worker has a
 * Kalman filter for every pairing of a shape and a noise, and the pairing that has predicted best
 * is believed. Sizes are relative to the mean size. */

enum {
    SX_SHAPES = 9,
    SX_THEORIES = 4 * SX_SHAPES
};

/* Starts zeroed. */
struct sx_gauge {
    double evidence[SX_THEORIES];
    double levels[SX_THEORIES]; /* the measured workers' log paces less their priors, summed */
    int measured, best;
};

/* One worker. Starts zeroed, and may then be given a prior. */
struct sx_dial {
    double prior; /* the log of how much slower than an average worker it is thought to be */
    bool learned; /* the prior comes from history */
    int readings;
    float mean[SX_THEORIES], variance[SX_THEORIES];
};

/* The cost of some items under each shape. Starts zeroed. */
struct sx_cost {
    double by_shape[SX_SHAPES];
};

struct sx_reading {
    double pace;  /* seconds for a unit of cost; before any measurement, merely very large */
    double doubt; /* of its logarithm */
};

/* Adds an item times over; -1 takes it out. */
void sx_cost_add(struct sx_cost *cost, double size, int times);

void sx_gauge_learn(struct sx_gauge *gauge, struct sx_dial *dial, const struct sx_cost *cost,
                    double seconds);

/* These go by the best theory. */
struct sx_reading sx_gauge_read(const struct sx_gauge *gauge, const struct sx_dial *dial);
double sx_gauge_noise(const struct sx_gauge *gauge);
double sx_gauge_total(const struct sx_gauge *gauge, const struct sx_cost *cost);
double sx_gauge_cost(const struct sx_gauge *gauge, double size);

/* Whether even the smallest items have taken time in proportion to their size. */
bool sx_gauge_is_proportional(const struct sx_gauge *gauge);

/* The size that has this cost; negative if every item costs more. */
double sx_gauge_size(const struct sx_gauge *gauge, double cost);

#endif
