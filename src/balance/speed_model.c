#include "balance/speed_model.h"

#include <math.h>

/* Standard deviations of log paces. */
#define STRANGER 0.6   /* between workers of which nothing is known */
#define ACQUAINTED 0.2 /* around what history says of one */
#define DRIFT 0.02     /* from one reading to the next */
#define JUMP 0.9       /* when a node suddenly slows down or recovers */

#define JUMP_CHANCE 0.02
#define JITTER 0.003 /* seconds, in starting any command */
#define UNMEASURED_PACE 1e9

/* cost = overhead + size ^ power. With a vast overhead, sizes say nothing. Odds are logarithms. */
static const struct {
    double overhead, power, odds;
} shapes[SX_COST_CURVES] = {{0.002, 1, 0},   {0.02, 1, -0.3}, {0.1, 1, -1},
                            {0.4, 1, -2},    {2, 1, -3},      {1000, 1, -3},
                            {0.02, 1.5, -3}, {0.02, 2, -4},   {1e-9, 1, -0.5}};

static const struct {
    double sigma, odds;
} noises[SX_SPEED_HYPOTHESES / SX_COST_CURVES] = {{0.12, 0}, {0.03, -0.5}, {0.4, -0.3}, {1, -2}};

static double cost_under(int shape, double size)
{
    double power = shapes[shape].power;

    return shapes[shape].overhead + (power == 1 ? size : pow(size, power));
}

void sx_work_cost_add(struct sx_work_cost *cost, double size, int times)
{
    for (int shape = 0; shape < SX_COST_CURVES; shape++)
        cost->by_shape[shape] += times * cost_under(shape, size);
}

static double square(double x)
{
    return x * x;
}

static double density(double miss, double variance)
{
    return exp(-square(miss) / (2 * variance)) / sqrt(variance) + 1e-300;
}

/* A step of the filter, for a pace that either stayed or jumped. Returns the likelihood. */
static double update(float *mean, float *variance, double seen, double noise)
{
    double miss = seen - *mean, stayed = *variance + square(DRIFT), jumped = stayed + square(JUMP);
    double if_stayed = (1 - JUMP_CHANCE) * density(miss, stayed + noise),
           if_jumped = JUMP_CHANCE * density(miss, jumped + noise);
    double chance = if_jumped / (if_stayed + if_jumped);
    double low = stayed / (stayed + noise), high = jumped / (jumped + noise),
           gain = low + chance * (high - low);

    *mean += (float)(gain * miss);
    *variance = (float)(gain * noise + chance * (1 - chance) * square((high - low) * miss));
    return if_stayed + if_jumped;
}

static double merit(const struct sx_speed_model *gauge, int theory)
{
    return gauge->evidence[theory] + shapes[theory % SX_COST_CURVES].odds +
           noises[theory / SX_COST_CURVES].odds;
}

void sx_speed_model_update(struct sx_speed_model *gauge, struct sx_speed_filter *dial,
                           const struct sx_work_cost *cost, double seconds)
{
    double spread = square(dial->learned ? ACQUAINTED : STRANGER);

    seconds = fmax(seconds, 1e-4);
    for (int t = 0; t < SX_SPEED_HYPOTHESES; t++) {
        double seen = log(seconds / cost->by_shape[t % SX_COST_CURVES]),
               noise =
                   square(noises[t / SX_COST_CURVES].sigma) + square(fmin(JITTER / seconds, 0.5));

        if (dial->readings > 0) {
            gauge->levels[t] -= dial->mean[t] - dial->prior;
        } else if (gauge->measured > 0) {
            dial->mean[t] = (float)(gauge->levels[t] / gauge->measured + dial->prior);
            dial->variance[t] = (float)(spread + (spread + noise) / gauge->measured);
        }
        if (gauge->measured > 0) {
            gauge->evidence[t] += log(update(&dial->mean[t], &dial->variance[t], seen, noise));
        } else {
            dial->mean[t] = (float)seen;
            dial->variance[t] = (float)noise;
        }
        gauge->levels[t] += dial->mean[t] - dial->prior;
    }
    gauge->measured += dial->readings++ == 0;
    for (int t = 0; t < SX_SPEED_HYPOTHESES; t++)
        if (merit(gauge, t) > merit(gauge, gauge->best))
            gauge->best = t;
}

struct sx_speed_estimate sx_speed_model_estimate(const struct sx_speed_model *gauge,
                                                 const struct sx_speed_filter *dial)
{
    int t = gauge->best;

    if (dial->readings > 0)
        return (struct sx_speed_estimate){exp((double)dial->mean[t]),
                                          sqrt((double)dial->variance[t])};
    return (struct sx_speed_estimate){
        exp(dial->prior) *
            (gauge->measured > 0 ? exp(gauge->levels[t] / gauge->measured) : UNMEASURED_PACE),
        dial->learned ? ACQUAINTED : STRANGER};
}

double sx_speed_model_noise(const struct sx_speed_model *gauge)
{
    return noises[gauge->best / SX_COST_CURVES].sigma;
}

double sx_speed_model_total(const struct sx_speed_model *gauge, const struct sx_work_cost *cost)
{
    return fmax(cost->by_shape[gauge->best % SX_COST_CURVES], 0);
}

double sx_speed_model_cost(const struct sx_speed_model *gauge, double size)
{
    return cost_under(gauge->best % SX_COST_CURVES, size);
}

bool sx_speed_model_is_proportional(const struct sx_speed_model *gauge)
{
    return gauge->best % SX_COST_CURVES == SX_COST_CURVES - 1;
}

double sx_speed_model_size(const struct sx_speed_model *gauge, double cost)
{
    int shape = gauge->best % SX_COST_CURVES;

    return cost < shapes[shape].overhead
               ? -1
               : pow(cost - shapes[shape].overhead, 1 / shapes[shape].power);
}
