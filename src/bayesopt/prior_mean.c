#include "bayesopt/prior_mean.h"

#include <stdlib.h>

#include "bayesopt/gp.h"
#include "common/array.h"
#include "common/error.h"

/* Of log time: between runs, between node types, and of the smooth deviation from the power law. */
#define NOISE_SD 0.1
#define TYPE_SD 0.1
#define MATERN_SD 0.15
#define MATERN_SQUARED_LENGTH 2.0
#define CENSORED_SD 0.3

/* The power law counts as this many sources; and this many give a coverage of one half. */
#define SCALING_PRIOR_WEIGHT 3.0
#define HALF_COVERAGE_SOURCES 6.0

/* A nearly flat prior. */
#define INTERCEPT_VARIANCE 25.0

enum {
    ITERATIONS = 3
};

/* The power law: each feature's exponent, and its sd between workloads. Time falls a little slower
 * than CPUs grow, and with the curvature ever slower, as by Amdahl's law. */
static const struct {
    double slope, sd;
} scaling_prior[SX_BO_FEATURES] = {
    [SX_BO_TOTAL_CPUS] = {-0.75, 0.2},  [SX_BO_MEMORY_PER_CPU] = {-0.1, 0.1},
    [SX_BO_CPU_SPEED] = {-0.5, 0.3},    [SX_BO_CPUS_PER_NODE] = {0, 0.06},
    [SX_BO_DISK_SPEED] = {-0.05, 0.08}, [SX_BO_NET_SPEED] = {-0.03, 0.04},
};
#define CURVATURE 0.05

static double scaling_prior_mean(const struct sx_bo_point *point)
{
    double sum = CURVATURE * pow(point->feature[SX_BO_TOTAL_CPUS], 2);

    for (int t = 0; t < SX_BO_FEATURES; t++)
        sum += scaling_prior[t].slope * point->feature[t];
    return sum;
}

double sx_prior_mean_kernel(const struct sx_bo_point *a, const struct sx_bo_point *b)
{
    const double *x = a->feature, *y = b->feature;
    double cpus = pow(x[SX_BO_TOTAL_CPUS] - y[SX_BO_TOTAL_CPUS], 2);
    double memory = pow(x[SX_BO_TOTAL_MEMORY] - y[SX_BO_TOTAL_MEMORY], 2);
    double node = pow(x[SX_BO_CPUS_PER_NODE] - y[SX_BO_CPUS_PER_NODE], 2);
    double sum =
        TYPE_SD * TYPE_SD * (a->config.type == b->config.type) +
        MATERN_SD * MATERN_SD * sx_gp_matern((cpus + memory + node / 4) / MATERN_SQUARED_LENGTH);

    for (int t = 0; t < SX_BO_FEATURES; t++)
        sum += scaling_prior[t].sd * scaling_prior[t].sd * x[t] * y[t];
    return sum;
}

/* A run that failed after the deadline, or later than the others ended, is right-censored. It is
 * imputed as longer by CENSORED_SD, with that as its noise. */
void sx_prior_mean_responses(struct sx_prior_mean_responses *y, const struct sx_bo_workload *data,
                             double deadline_s)
{
    const struct sx_bo_measurement *all = data->measurements;
    double slowest = NAN;

    for (int i = 0; i < data->count; i++)
        slowest = all[i].completed ? fmax(slowest, all[i].log_time) : slowest;
    y->count = 0;
    for (int i = 0; i < data->count; i++) {
        int runs = all[i].completed;

        if (!runs && !(all[i].log_time >= fmin(slowest, log(deadline_s))))
            continue;
        y->points[y->count] = all[i].point;
        y->log_times[y->count] = all[i].log_time + (runs ? 0 : CENSORED_SD);
        y->variances[y->count++] =
            runs ? NOISE_SD * NOISE_SD * (1 + 1.0 / runs) / 2 : CENSORED_SD * CENSORED_SD;
    }
}

/* One source's Gaussian process. The kernel's table has a row for each point of any source. */
struct source_gp {
    double *const *kernel;
    struct sx_prior_mean_responses y;
    struct sx_gp gp;
};

static double covariance(const void *context, int i, int j)
{
    const struct source_gp *source = context;

    return INTERCEPT_VARIANCE + source->kernel[source->y.points[i]][source->y.points[j]] +
           (i == j ? source->y.variances[i] : 0);
}

static int fit_source(struct source_gp *source, const struct sx_feature_space *space,
                      double **kernel, struct sx_error *err)
{
    source->kernel = kernel;
    for (int i = 0; i < source->y.count; i++) {
        int point = source->y.points[i];

        if (kernel[point])
            continue;
        if (!SX_NEW(kernel[point], space->point_count))
            return sx_fail_memory(err);
        for (int s = 0; s < space->point_count; s++)
            kernel[point][s] = sx_prior_mean_kernel(&space->points[point], &space->points[s]);
    }
    return sx_gp_fit(&source->gp, source->y.count, covariance, source, err);
}

static void posterior_mean(const struct source_gp *source, const double *common, double *means,
                           int point_count)
{
    const struct sx_prior_mean_responses *y = &source->y;
    double weights[SX_BO_MAX_MEASUREMENTS];

    for (int i = 0; i < y->count; i++)
        weights[i] = y->log_times[i] - y->log_times[0] - common[y->points[i]];
    sx_gp_solve(&source->gp, weights);
    for (int s = 0; s < point_count; s++)
        means[s] = common[s];
    for (int i = 0; i < y->count; i++)
        for (int s = 0; s < point_count; s++)
            means[s] += weights[i] * source->kernel[y->points[i]][s];
}

/* Backfitting: the common function depends on the sources', and theirs revert to it where they have
 * no runs. */
static void backfit(struct sx_prior_mean *mean, struct source_gp *sources,
                    const struct sx_feature_space *space)
{
    int count = space->point_count;

    for (int iteration = 0; iteration <= ITERATIONS; iteration++) {
        for (int s = 0; s < count; s++) {
            double sum = SCALING_PRIOR_WEIGHT * scaling_prior_mean(&space->points[s]);

            for (int p = 0; iteration && p < space->source_count; p++)
                sum += mean->sources[p * count + s];
            mean->common[s] = sum / (SCALING_PRIOR_WEIGHT + (iteration ? space->source_count : 0));
        }
        for (int p = 0; p < space->source_count; p++)
            posterior_mean(&sources[p], mean->common, &mean->sources[p * count], count);
    }
}

int sx_prior_mean_fit(struct sx_prior_mean *mean, const struct sx_feature_space *space,
                      struct sx_error *err)
{
    struct source_gp *sources = NULL;
    double **kernel = NULL, effective_sources = 0;
    int rc = 0;

    if (!SX_NEW(mean->common, space->point_count) ||
        !SX_NEW(mean->sources, (size_t)space->source_count * space->point_count) ||
        !SX_NEW(sources, space->source_count) || !SX_NEW(kernel, space->point_count))
        rc = sx_fail_memory(err);
    for (int p = 0; rc == 0 && p < space->source_count; p++) {
        sx_prior_mean_responses(&sources[p].y, &space->sources[p], NAN);
        rc = fit_source(&sources[p], space, kernel, err);
        effective_sources += sources[p].y.count / (sources[p].y.count + 12.0);
    }
    if (rc == 0)
        backfit(mean, sources, space);
    mean->coverage = effective_sources / (effective_sources + HALF_COVERAGE_SOURCES);
    for (int p = 0; sources && p < space->source_count; p++)
        sx_gp_clear(&sources[p].gp);
    for (int s = 0; kernel && s < space->point_count; s++)
        free(kernel[s]);
    free(kernel);
    free(sources);
    return rc;
}

void sx_prior_mean_clear(struct sx_prior_mean *mean)
{
    free(mean->common);
    free(mean->sources);
    *mean = (struct sx_prior_mean){0};
}
