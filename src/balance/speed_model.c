#include "balance/speed_model.h"

#include <math.h>

/* Standard deviations of log slowness. */
#define UNKNOWN_WORKER_SD 0.6 /* between workers of which nothing is known */
#define KNOWN_WORKER_SD 0.2   /* around what history says of one */
#define DRIFT_SD 0.02         /* from one observation to the next */
#define JUMP_SD 0.9           /* when a node suddenly slows down or recovers */

#define JUMP_CHANCE 0.02
#define JITTER_S 0.003 /* seconds, in starting any command */
#define UNMEASURED_SLOWNESS 1e9

/* cost = overhead + size ^ power. With a vast overhead, sizes say nothing.  */
static const struct {
    double overhead, power, log_prior;
} curves[SX_COST_CURVES] = {{0.002, 1, 0},   {0.02, 1, -0.3}, {0.1, 1, -1},
                            {0.4, 1, -2},    {2, 1, -3},      {1000, 1, -3},
                            {0.02, 1.5, -3}, {0.02, 2, -4},   {1e-9, 1, -0.5}};

static const struct {
    double sigma, log_prior;
} noises[SX_SPEED_HYPOTHESES / SX_COST_CURVES] = {{0.12, 0}, {0.03, -0.5}, {0.4, -0.3}, {1, -2}};

static double cost_under(int curve, double size)
{
    double power = curves[curve].power;

    return curves[curve].overhead + (power == 1 ? size : pow(size, power));
}

void sx_work_cost_add(struct sx_work_cost *cost, double size, int times)
{
    for (int curve = 0; curve < SX_COST_CURVES; curve++)
        cost->by_curve[curve] += times * cost_under(curve, size);
}

static double square(double x)
{
    return x * x;
}

static double density(double residual, double variance)
{
    return exp(-square(residual) / (2 * variance)) / sqrt(variance) + 1e-300;
}

/* A step of the filter, for a slowness that either drifted or jumped. Returns the likelihood. */
static double update(float *mean, float *variance, double seen, double noise)
{
    double residual = seen - *mean, stayed = *variance + square(DRIFT_SD),
           jumped = stayed + square(JUMP_SD);
    double if_stayed = (1 - JUMP_CHANCE) * density(residual, stayed + noise),
           if_jumped = JUMP_CHANCE * density(residual, jumped + noise);
    double chance = if_jumped / (if_stayed + if_jumped);
    double low = stayed / (stayed + noise), high = jumped / (jumped + noise),
           gain = low + chance * (high - low);

    *mean += (float)(gain * residual);
    *variance = (float)(gain * noise + chance * (1 - chance) * square((high - low) * residual));
    return if_stayed + if_jumped;
}

static double log_posterior(const struct sx_speed_model *speed_model, int hypothesis)
{
    return speed_model->log_likelihood[hypothesis] + curves[hypothesis % SX_COST_CURVES].log_prior +
           noises[hypothesis / SX_COST_CURVES].log_prior;
}

void sx_speed_model_update(struct sx_speed_model *speed_model, struct sx_speed_filter *filter,
                           const struct sx_work_cost *cost, double seconds)
{
    double spread = square(filter->from_history ? KNOWN_WORKER_SD : UNKNOWN_WORKER_SD);

    seconds = fmax(seconds, 1e-4);
    for (int t = 0; t < SX_SPEED_HYPOTHESES; t++) {
        double seen = log(seconds / cost->by_curve[t % SX_COST_CURVES]),
               noise =
                   square(noises[t / SX_COST_CURVES].sigma) + square(fmin(JITTER_S / seconds, 0.5));

        if (filter->observations > 0) {
            speed_model->level_sums[t] -= filter->mean[t] - filter->prior;
        } else if (speed_model->measured > 0) {
            filter->mean[t] =
                (float)(speed_model->level_sums[t] / speed_model->measured + filter->prior);
            filter->variance[t] = (float)(spread + (spread + noise) / speed_model->measured);
        }
        if (speed_model->measured > 0) {
            speed_model->log_likelihood[t] +=
                log(update(&filter->mean[t], &filter->variance[t], seen, noise));
        } else {
            filter->mean[t] = (float)seen;
            filter->variance[t] = (float)noise;
        }
        speed_model->level_sums[t] += filter->mean[t] - filter->prior;
    }
    speed_model->measured += filter->observations++ == 0;
    for (int t = 0; t < SX_SPEED_HYPOTHESES; t++)
        if (log_posterior(speed_model, t) > log_posterior(speed_model, speed_model->best))
            speed_model->best = t;
}

struct sx_speed_estimate sx_speed_model_estimate(const struct sx_speed_model *speed_model,
                                                 const struct sx_speed_filter *filter)
{
    int t = speed_model->best;

    if (filter->observations > 0)
        return (struct sx_speed_estimate){exp((double)filter->mean[t]),
                                          sqrt((double)filter->variance[t])};
    return (struct sx_speed_estimate){
        exp(filter->prior) * (speed_model->measured > 0
                                  ? exp(speed_model->level_sums[t] / speed_model->measured)
                                  : UNMEASURED_SLOWNESS),
        filter->from_history ? KNOWN_WORKER_SD : UNKNOWN_WORKER_SD};
}

double sx_speed_model_noise(const struct sx_speed_model *speed_model)
{
    return noises[speed_model->best / SX_COST_CURVES].sigma;
}

double sx_speed_model_total(const struct sx_speed_model *speed_model,
                            const struct sx_work_cost *cost)
{
    return fmax(cost->by_curve[speed_model->best % SX_COST_CURVES], 0);
}

double sx_speed_model_cost(const struct sx_speed_model *speed_model, double size)
{
    return cost_under(speed_model->best % SX_COST_CURVES, size);
}

bool sx_speed_model_is_proportional(const struct sx_speed_model *speed_model)
{
    return speed_model->best % SX_COST_CURVES == SX_COST_CURVES - 1;
}

double sx_speed_model_size(const struct sx_speed_model *speed_model, double cost)
{
    int curve = speed_model->best % SX_COST_CURVES;

    return cost < curves[curve].overhead
               ? -1
               : pow(cost - curves[curve].overhead, 1 / curves[curve].power);
}
