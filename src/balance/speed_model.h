#ifndef SEXTANT_BALANCE_SPEED_MODEL_H
#define SEXTANT_BALANCE_SPEED_MODEL_H

#include <stdbool.h>

/* Estimates the workers' speeds with a bank of Kalman filters. An item takes its cost times its
 * worker's slowness, times lognormal noise. The curve from size to cost and the noise level are
 * unknown, so each pairing of them is a hypothesis with a filter for each worker, and the one with
 * the highest posterior is used. Sizes are relative to the mean size. */

enum {
    SX_COST_CURVES = 9,
    SX_SPEED_HYPOTHESES = 4 * SX_COST_CURVES
};

/* Starts zeroed. */
struct sx_speed_model {
    double log_likelihood[SX_SPEED_HYPOTHESES];
    double level_sums[SX_SPEED_HYPOTHESES]; /* the measured workers' log slowness less their priors,
                                               summed */
    int measured, best;
};

/* One worker. Starts zeroed, and may then be given a prior. */
struct sx_speed_filter {
    double prior;      /* the log of how much slower than an average worker it is thought to be */
    bool from_history; /* the prior comes from history */
    int observations;
    float mean[SX_SPEED_HYPOTHESES], variance[SX_SPEED_HYPOTHESES];
};

/* The cost of some items under each curve. Starts zeroed. */
struct sx_work_cost {
    double by_curve[SX_COST_CURVES];
};

struct sx_speed_estimate {
    double slowness; /* seconds for a unit of cost; before any measurement, merely very large */
    double log_sd;   /* the standard deviation of its logarithm */
};

/* Adds an item times over; -1 takes it out. */
void sx_work_cost_add(struct sx_work_cost *cost, double size, int times);

void sx_speed_model_update(struct sx_speed_model *speed_model, struct sx_speed_filter *filter,
                           const struct sx_work_cost *cost, double seconds);

/* These go by the best hypothesis. */
struct sx_speed_estimate sx_speed_model_estimate(const struct sx_speed_model *speed_model,
                                                 const struct sx_speed_filter *filter);
double sx_speed_model_noise(const struct sx_speed_model *speed_model);
double sx_speed_model_total(const struct sx_speed_model *speed_model,
                            const struct sx_work_cost *cost);
double sx_speed_model_cost(const struct sx_speed_model *speed_model, double size);

/* Whether even the smallest items have taken time in proportion to their size. */
bool sx_speed_model_is_proportional(const struct sx_speed_model *speed_model);

/* The size that has this cost; negative if every item costs more. */
double sx_speed_model_size(const struct sx_speed_model *speed_model, double cost);

#endif
