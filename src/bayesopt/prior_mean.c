#include "bayesopt/prior_mean.h"

#include <stdlib.h>

#include "bayesopt/gp.h"
#include "common/array.h"
#include "common/error.h"
#include "common/stats.h"

/* Of log time: between runs, between node types, and of the smooth deviation from the power law. */
#define NOISE_SD 0.1
#define TYPE_SD 0.1
#define UNPROBED_TYPE_SD 0.3 /* where the types' speeds are unknown */
#define FAMILY_SD 0.06       /* of types that differ only in size */
#define FAMILY_SQUARED_LENGTH 1e-3
#define MATERN_SD 0.1
#define MATERN_SQUARED_LENGTH 2.0
#define CENSORED_SD 0.3

/* The power law counts as this many sources; and this many give a coverage of one half. */
#define SCALING_PRIOR_WEIGHT 3.0
#define HALF_COVERAGE_SOURCES 6.0

/* A nearly flat prior. */
#define INTERCEPT_VARIANCE 25.0

enum {
    ITERATIONS = 3,
    MAX_PAIRS = 32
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
#define RULE_SLOPE (-0.5) /* against the match of a type and the class, which spans 1.5 */

static double scaling_prior_mean(const struct sx_bo_point *point, enum sx_job_class class)
{
    double sum = CURVATURE * pow(point->feature[SX_BO_TOTAL_CPUS], 2) + RULE_SLOPE * point->match;

    for (int t = 0; t < SX_BO_FEATURES; t++)
        if (t != SX_BO_CPU_SPEED || class != SX_JOB_CLASS_IO)
            sum += scaling_prior[t].slope * point->feature[t];
    return sum;
}

double sx_prior_mean_kernel(const struct sx_bo_point *a, const struct sx_bo_point *b,
                            double type_variance)
{
    const double *x = a->feature, *y = b->feature;
    double cpus = pow(x[SX_BO_TOTAL_CPUS] - y[SX_BO_TOTAL_CPUS], 2);
    double memory = pow(x[SX_BO_TOTAL_MEMORY] - y[SX_BO_TOTAL_MEMORY], 2);
    double node = pow(x[SX_BO_CPUS_PER_NODE] - y[SX_BO_CPUS_PER_NODE], 2);
    double family = FAMILY_SD * FAMILY_SD *
                    sx_gp_matern((pow(x[SX_BO_CPU_SPEED] - y[SX_BO_CPU_SPEED], 2) +
                                  pow(x[SX_BO_MEMORY_PER_CPU] - y[SX_BO_MEMORY_PER_CPU], 2)) /
                                 FAMILY_SQUARED_LENGTH);
    double sum =
        family + type_variance * (a->config.type == b->config.type) +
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

/* The variance between types that a workload's runs show around a mean function, beyond the rest of
 * the kernel: by the method of moments, from pairs of runs on as many CPUs. NaN without a pair. */
static double shown_type_variance(const struct sx_feature_space *space,
                                  const struct sx_bo_workload *data, const double *mean)
{
    const struct sx_bo_measurement *all = data->measurements;
    double excess[MAX_PAIRS];
    int count = 0;

    for (const struct sx_bo_measurement *a = all; a < all + data->count; a++) {
        for (const struct sx_bo_measurement *b = all; b < a && count < MAX_PAIRS; b++) {
            const struct sx_bo_point *x = &space->points[a->point], *y = &space->points[b->point];

            if (!a->completed || !b->completed || x->config.type == y->config.type ||
                fabs(x->feature[SX_BO_TOTAL_CPUS] - y->feature[SX_BO_TOTAL_CPUS]) > 0.1)
                continue;

            double gap = a->log_time - mean[a->point] - b->log_time + mean[b->point];

            excess[count++] =
                (gap * gap - sx_prior_mean_kernel(x, x, 0) - sx_prior_mean_kernel(y, y, 0)) / 2 +
                sx_prior_mean_kernel(x, y, 0) - NOISE_SD * NOISE_SD;
        }
    }
    return sx_stats_median(excess, count);
}

/* The mean of that over the workloads, by their relevance. The prior counts as one of them. */
static double type_variance(const struct sx_feature_space *space, const double *mean)
{
    double sum = TYPE_SD * TYPE_SD, total = 1;

    for (int s = 0; s < space->problem->candidate_count; s++)
        if (isnan(space->problem->specs[space->points[s].config.type].cpu_ghz))
            sum = UNPROBED_TYPE_SD * UNPROBED_TYPE_SD;
    for (int p = 0; p <= space->source_count; p++) {
        bool is_source = p < space->source_count;
        double shown =
            shown_type_variance(space, is_source ? &space->sources[p] : &space->target, mean);
        double weight = is_source ? space->sources[p].relevance : 1;

        sum += isnan(shown) ? 0 : weight * fmax(shown, TYPE_SD * TYPE_SD);
        total += isnan(shown) ? 0 : weight;
    }
    return sum / total;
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
                      double **kernel, double variance, struct sx_error *err)
{
    source->kernel = kernel;
    for (int i = 0; i < source->y.count; i++) {
        int point = source->y.points[i];

        if (kernel[point])
            continue;
        if (!SX_NEW(kernel[point], space->point_count))
            return sx_fail_memory(err);
        for (int s = 0; s < space->point_count; s++)
            kernel[point][s] =
                sx_prior_mean_kernel(&space->points[point], &space->points[s], variance);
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
            double sum =
                SCALING_PRIOR_WEIGHT * scaling_prior_mean(&space->points[s], space->problem->class);

            for (int p = 0; iteration && p < space->source_count; p++)
                sum += space->sources[p].relevance * mean->sources[p * count + s];
            mean->common[s] = sum / (SCALING_PRIOR_WEIGHT + (iteration ? mean->relevance : 0));
        }
        for (int p = 0; p < space->source_count; p++)
            posterior_mean(&sources[p], mean->common, &mean->sources[p * count], count);
    }
}

int sx_prior_mean_fit(struct sx_prior_mean *mean, const struct sx_feature_space *space,
                      struct sx_error *err)
{
    struct source_gp *sources = NULL;
    double **kernel = NULL, effective_sources = 0, variance = 0;
    int rc = 0;

    if (!SX_NEW(mean->common, space->point_count) ||
        !SX_NEW(mean->sources, (size_t)space->source_count * space->point_count) ||
        !SX_NEW(sources, space->source_count) || !SX_NEW(kernel, space->point_count))
        rc = sx_fail_memory(err);
    for (int s = 0; rc == 0 && s < space->point_count; s++)
        mean->common[s] = scaling_prior_mean(&space->points[s], space->problem->class);
    if (rc == 0)
        variance = type_variance(space, mean->common);
    for (int p = 0; rc == 0 && p < space->source_count; p++) {
        sx_prior_mean_responses(&sources[p].y, &space->sources[p], NAN);
        rc = fit_source(&sources[p], space, kernel, variance, err);
        mean->relevance += space->sources[p].relevance;
        effective_sources +=
            fmin(space->sources[p].relevance, 1) * sources[p].y.count / (sources[p].y.count + 12.0);
    }
    if (rc == 0) {
        backfit(mean, sources, space);
        mean->type_variance = type_variance(space, mean->common);
    }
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
