#include "bayesopt/rpch_cherrypick.h"

#include <stdlib.h>

#include "bayesopt/gp.h"
#include "bayesopt/rpch_rule.h"
#include "common/array.h"
#include "common/error.h"
#include "common/random.h"
#include "common/stats.h"

#define NOISE_VARIANCE 0.02 /* of the standardised cost */

/* RP-CH groups the features by class. Those outside the group get this weight in distances. */
#define OUT_OF_GROUP_WEIGHT 0.25

enum {
    INITIAL_RUNS = 3
};

static const unsigned groups[] = {
    [SX_JOB_CLASS_UNKNOWN] = ~0U,
    [SX_JOB_CLASS_CPU] = 1 << SX_BO_TOTAL_CPUS | 1 << SX_BO_CPU_SPEED | 1 << SX_BO_TOTAL_MEMORY |
                         1 << SX_BO_MEMORY_PER_CPU,
    [SX_JOB_CLASS_IO] = 1 << SX_BO_DISK_SPEED | 1 << SX_BO_NET_SPEED | 1 << SX_BO_DISK_SIZE,
    [SX_JOB_CLASS_MIXED] = 1 << SX_BO_MEMORY_PER_CPU | 1 << SX_BO_TOTAL_MEMORY,
    [SX_JOB_CLASS_GPU] = ~0U,
    [SX_JOB_CLASS_IDLE] = ~0U,
};

/* A Gaussian process of the standardised log cost. */
struct cost_gp {
    const struct sx_feature_space *space;
    double weight[SX_BO_FEATURES]; /* scales each feature's range to 1 */
    double length_scale;
    double mean, scale;
    struct sx_gp gp;
    double costs[SX_BO_MAX_MEASUREMENTS], whitened[SX_BO_MAX_MEASUREMENTS];
    double *row, *rates;
};

static double squared_distance(const struct cost_gp *model, int a, int b)
{
    const double *x = model->space->points[a].feature, *y = model->space->points[b].feature;
    double sum = 0;

    for (int t = 0; t < SX_BO_FEATURES; t++)
        sum += pow(model->weight[t] * (x[t] - y[t]), 2);
    return sum;
}

static double kernel(const struct cost_gp *model, int a, int b)
{
    return sx_gp_matern(squared_distance(model, a, b) /
                        (model->length_scale * model->length_scale));
}

static double covariance(const void *context, int i, int j)
{
    const struct cost_gp *model = context;
    const struct sx_bo_measurement *measurement = model->space->target.measurements;

    return kernel(model, measurement[i].point, measurement[j].point) + NOISE_VARIANCE * (i == j);
}

static void weigh_features(struct cost_gp *model)
{
    const struct sx_bo_problem *problem = model->space->problem;
    unsigned group = groups[problem->method == SX_BO_RP_CH ? problem->class : SX_JOB_CLASS_UNKNOWN];

    for (int t = 0; t < SX_BO_FEATURES; t++) {
        double range = model->space->high[t] - model->space->low[t];

        model->weight[t] = range > 1e-9 ? (group >> t & 1 ? 1 : OUT_OF_GROUP_WEIGHT) / range : 0;
    }
}

/* A failure is imputed as twice the highest cost. */
static void standardise(struct cost_gp *model)
{
    const struct sx_bo_workload *target = &model->space->target;
    double max_cost = -INFINITY, square = 0;

    for (int i = 0; i < target->count; i++) {
        const struct sx_bo_measurement *measurement = &target->measurements[i];

        model->costs[i] =
            measurement->log_time + model->space->points[measurement->point].log_price;
        max_cost = fmax(max_cost, model->costs[i]);
    }
    for (int i = 0; i < target->count; i++) {
        if (!target->measurements[i].completed)
            model->costs[i] = isfinite(max_cost) ? max_cost + M_LN2 : 0;
        model->mean += model->costs[i] / target->count;
    }
    for (int i = 0; i < target->count; i++)
        square += pow(model->costs[i] - model->mean, 2) / target->count;
    model->scale = fmax(sqrt(square), 0.05);
}

static int condition(struct cost_gp *model, double length_scale, double *likelihood,
                     struct sx_error *err)
{
    int count = model->space->target.count;

    model->length_scale = length_scale;
    if (sx_gp_fit(&model->gp, count, covariance, model, err) < 0)
        return -1;
    for (int i = 0; i < count; i++)
        model->whitened[i] = (model->costs[i] - model->mean) / model->scale;
    sx_gp_whiten(&model->gp, model->whitened, 1);
    *likelihood = -sx_gp_dot(model->whitened, model->whitened, count) / 2 - model->gp.log_det;
    return 0;
}

/* A grid search for the length scale with the greatest marginal likelihood. */
static int fit(struct cost_gp *model, struct sx_error *err)
{
    double best = 1, max = -INFINITY, likelihood;

    standardise(model);
    for (int step = -2; step <= 4; step++) {
        double length_scale = pow(M_SQRT2, step);

        if (condition(model, length_scale, &likelihood, err) < 0)
            return -1;
        best = likelihood > max ? length_scale : best;
        max = fmax(max, likelihood);
    }
    return condition(model, best, &likelihood, err);
}

/* CherryPick starts at the least, median and greatest memory. RP-CH starts with what its rule rates
 * highest, and of those with the one farthest from what has run. */
static double initial_design_score(const struct cost_gp *model, int c, double wanted_memory)
{
    const struct sx_feature_space *space = model->space;
    double nearest = space->target.count ? SX_BO_FEATURES : 0;

    if (space->problem->method == SX_BO_CHERRYPICK)
        return -fabs(space->points[c].feature[SX_BO_TOTAL_MEMORY] - wanted_memory);
    for (int i = 0; i < space->target.count; i++)
        nearest = fmin(nearest, squared_distance(model, c, space->target.measurements[i].point));
    return model->rates[c] + 1e-3 * nearest;
}

static double acquisition(struct cost_gp *model, int c, double best_cost)
{
    const struct sx_feature_space *space = model->space;
    int count = space->target.count;

    for (int i = 0; i < count; i++)
        model->row[i] = kernel(model, c, space->target.measurements[i].point);
    sx_gp_whiten(&model->gp, model->row, 1);

    double mean = model->mean + model->scale * sx_gp_dot(model->row, model->whitened, count);
    double sd = model->scale * sqrt(fmax(1 - sx_gp_dot(model->row, model->row, count), 1e-6));
    double limit = log(fmin(space->problem->deadline_s, INFINITY)) + space->points[c].log_price;
    double feasibility = sx_stats_normal_cdf((limit - mean) / sd);

    /* What is expected to miss the deadline comes after all else, the nearest miss first. */
    if (space->problem->method == SX_BO_RP_CH)
        return mean > limit ? -1e3 - (mean - limit) : model->rates[c] * sd - mean;
    return feasibility *
           (isnan(best_cost) ? 1 : sx_stats_expected_improvement(mean, sd, best_cost, INFINITY));
}

static void prioritise(struct cost_gp *model, struct sx_bo_posterior *posteriors)
{
    const struct sx_feature_space *space = model->space;
    const struct sx_bo_problem *problem = space->problem;
    double best_cost = sx_feature_space_incumbent(space), wanted_memory = 0;

    if (space->target.count < INITIAL_RUNS) {
        for (int c = 0; c < problem->candidate_count; c++)
            model->row[c] = space->points[c].feature[SX_BO_TOTAL_MEMORY];
        wanted_memory = sx_stats_quantile(model->row, problem->candidate_count,
                                          space->target.count / (INITIAL_RUNS - 1.0));
    }
    for (int c = 0; c < problem->candidate_count; c++) {
        uint64_t tie_break = sx_random_stream(problem->seed, (uint64_t)c);

        posteriors[c].priority =
            space->target.count < INITIAL_RUNS
                ? initial_design_score(model, c, wanted_memory) + 1e-7 * sx_random_unit(&tie_break)
                : acquisition(model, c, best_cost);
    }
}

int sx_rpch_cherrypick_rate(const struct sx_feature_space *space,
                            struct sx_bo_posterior *posteriors, struct sx_error *err)
{
    struct cost_gp model = {.space = space};
    int count = space->point_count, rc = 0;

    if (!SX_NEW(model.row, count) || !SX_NEW(model.rates, count))
        rc = sx_fail_memory(err);
    weigh_features(&model);
    if (rc == 0 && (rc = fit(&model, err)) == 0) {
        sx_rpch_rule_rate(space->problem, model.rates);
        prioritise(&model, posteriors);
    }
    sx_gp_clear(&model.gp);
    free(model.row);
    free(model.rates);
    return rc;
}
