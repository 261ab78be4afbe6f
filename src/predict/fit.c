#include "predict/fit.h"

#include <lapacke.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "common/array.h"
#include "predict/design.h"

enum {
    PASSES = 5,
    TRIAL_PASSES = 3
};

/* Priors, as standard deviations of logarithms. */
#define WORK_SLOPE_PRIOR 0.2 /* around 1, above a knee */
#define BEND_PRIOR 0.05
#define WORK_BEND_PRIOR 0.02
#define KNEE_PRIOR 0.7
#define SENSITIVITY_PRIOR 0.35 /* around 1 */
#define FIXED_PRIOR 1e-4
#define RUN_PRIOR 0.1
#define SCATTER_PRIOR 0.2
#define BLIND_ARRAY_SCATTER_PRIOR 0.4 /* tasks of unknown size differ more */
#define FIRST_DEFIANCE 4.0
#define SLOPE_DRIFT 0.2 /* outside the sizes seen */

struct index_effect {
    int index;
    double mean, variance;
};

struct sx_fit {
    struct sx_design terms;
    struct sx_effect_estimate evidence[SX_DESIGN_MAX_TYPES];
    double coefficient[SX_DESIGN_MAX_COLUMNS], *covariance; /* [terms][terms] */
    double run_variance, index_variance, noise_variance;
    double defiance; /* widens the priors on types, for a kind that is unlike the others */
    double freedom;  /* how much data stands behind those variances */
    double log_determinant, likelihood;
    struct index_effect *indexes;
    int index_count;
};

static double value_at(const struct sx_fit *fit, const struct sx_design_row *row)
{
    double sum = 0;

    for (int i = 0; i < row->count; i++)
        sum += row->x[i] * fit->coefficient[row->term[i]];
    return sum;
}

static struct sx_normal normal(double mean, double deviation)
{
    return (struct sx_normal){mean, deviation * deviation};
}

static struct sx_normal prior_of(const struct sx_fit *fit, const struct sx_fit_prior *setting,
                                 int term)
{
    bool straight = isnan(fit->terms.knee);

    switch (term) {
    case SX_DESIGN_INTERCEPT:
        return normal(0, 1000);
    case SX_DESIGN_SLOPE:
        return straight ? normal(setting->priors->slope, setting->priors->slope_doubt)
                        : normal(1, WORK_SLOPE_PRIOR);
    case SX_DESIGN_CURVATURE:
        return normal(0, straight ? BEND_PRIOR : WORK_BEND_PRIOR);
    case SX_DESIGN_KNOT:
        return normal(0, KNEE_PRIOR);
    case SX_DESIGN_SENSITIVITY:
        return normal(1,
                      setting->types_fixed ? FIXED_PRIOR : SENSITIVITY_PRIOR * sqrt(fit->defiance));
    default:
        return (struct sx_normal){
            0, term < SX_DESIGN_FIRST_TYPE + fit->terms.type_count
                   ? fit->defiance *
                         setting->types[fit->terms.types[term - SX_DESIGN_FIRST_TYPE]].variance
                   : fit->run_variance};
    }
}

/* The number of rows from this one on that share an index. */
static int group_size(const struct sx_design_row *rows, int left)
{
    int size = 1;

    while (size < left && rows[0].index >= 0 && rows[size].index == rows[0].index)
        size++;
    return size;
}

/* The part of each of a group's residuals that is put down to its index. */
static double index_gain(const struct sx_fit *fit, int size)
{
    return fit->index_variance / (fit->noise_variance + size * fit->index_variance);
}

/* Adds a group to the normal equations, with its index's effect integrated out. */
static void add_group(struct sx_fit *fit, const struct sx_design_row *rows, int size)
{
    double sum[SX_DESIGN_MAX_COLUMNS] = {0}, sum_y = 0, gain = index_gain(fit, size);
    double weight = 1 / fit->noise_variance, *matrix = fit->covariance;

    for (const struct sx_design_row *row = rows; row < rows + size; row++) {
        for (int i = 0; i < row->count; i++) {
            for (int j = 0; j < row->count; j++)
                matrix[row->term[i] * fit->terms.count + row->term[j]] +=
                    weight * row->x[i] * row->x[j];
            fit->coefficient[row->term[i]] += weight * row->x[i] * row->y;
            sum[row->term[i]] += row->x[i];
        }
        sum_y += row->y;
    }
    for (int i = 0; i < fit->terms.count; i++) {
        for (int j = 0; sum[i] != 0 && j < fit->terms.count; j++)
            matrix[i * fit->terms.count + j] -= weight * gain * sum[i] * sum[j];
        fit->coefficient[i] -= weight * gain * sum[i] * sum_y;
    }
}

/* The posterior of the coefficients, given the variances. */
static int solve(struct sx_fit *fit, const struct sx_design_row *rows, int count,
                 const struct sx_fit_prior *setting)
{
    int n = fit->terms.count;

    memset(fit->covariance, 0, (size_t)n * n * sizeof(double));
    for (int term = 0; term < n; term++) {
        struct sx_normal prior = prior_of(fit, setting, term);

        fit->covariance[term * n + term] = 1 / prior.variance;
        fit->coefficient[term] = prior.mean / prior.variance;
    }
    for (int i = 0, size; i < count; i += size)
        add_group(fit, rows + i, size = group_size(rows + i, count - i));
    if (LAPACKE_dposv(LAPACK_COL_MAJOR, 'U', n, 1, fit->covariance, n, fit->coefficient, n) != 0)
        return -1;
    fit->log_determinant = 0;
    for (int i = 0; i < n; i++)
        fit->log_determinant += 2 * log(fit->covariance[i * n + i]);
    if (LAPACKE_dpotri(LAPACK_COL_MAJOR, 'U', n, fit->covariance, n) != 0)
        return -1;
    for (int i = 0; i < n; i++)
        for (int j = 0; j < i; j++)
            fit->covariance[j * n + i] = fit->covariance[i * n + j];
    return 0;
}

static double scatter_prior(const struct sx_fit *fit)
{
    return pow(fit->terms.run_count > 0 && !fit->terms.sized ? BLIND_ARRAY_SCATTER_PRIOR
                                                             : SCATTER_PRIOR,
               2);
}

/* Splits the scatter into what an index keeps from run to run, and noise. Until an index has run
 * twice nothing tells them apart, and unexplained differences are taken to be partly lasting. */
static void set_scatter(struct sx_fit *fit, double total, double within, int repeats)
{
    const double prior_repeats = 3, fresh = fit->terms.run_count == 0 ? 1
                                            : fit->terms.sized        ? 0.8
                                                                      : 0.3;

    fit->noise_variance = fmax(
        fmin((within + prior_repeats * fresh * total) / (repeats + prior_repeats), total), 1e-5);
    fit->index_variance = fmax(total - fit->noise_variance, 0);
}

/* Returns the sum of the residuals' squares. */
static double add_squares(const struct sx_fit *fit, const struct sx_design_row *rows, int count,
                          double *within, int *repeats)
{
    double squares = 0;

    for (int i = 0, size; i < count; i += size) {
        double sum = 0, group_squares = 0;

        size = group_size(rows + i, count - i);
        for (const struct sx_design_row *row = rows + i; row < rows + i + size; row++) {
            double residual = row->y - value_at(fit, row);

            sum += residual;
            group_squares += residual * residual;
        }
        squares += group_squares;
        *within += group_squares - sum * sum / size;
        *repeats += size - 1;
    }
    return squares;
}

/* Also takes the likelihood of the variances that it replaces. */
static void estimate_variances(struct sx_fit *fit, const struct sx_design_row *rows, int count,
                               const struct sx_fit_prior *setting)
{
    double within = 0, used = 0, run_squares = 0, runs_used = 0, type_squares = 0, types_used = 0;
    int repeats = 0;
    double squares = add_squares(fit, rows, count, &within, &repeats);
    double deviance =
        fit->log_determinant + count * log(fit->noise_variance) + squares / fit->noise_variance;

    for (int term = 0; term < fit->terms.count; term++) {
        struct sx_normal prior = prior_of(fit, setting, term);
        double square = pow(fit->coefficient[term] - prior.mean, 2);
        /* How far the data, and not the prior, decided the term: from 0 to 1. */
        double learned = 1 - fit->covariance[term * fit->terms.count + term] / prior.variance;

        used += learned;
        deviance += log(prior.variance) + square / prior.variance;
        if (term >= SX_DESIGN_FIRST_TYPE + fit->terms.type_count) {
            run_squares += square;
            runs_used += learned;
        } else if (term >= SX_DESIGN_SENSITIVITY) {
            type_squares += fit->defiance * square / prior.variance;
            types_used += learned;
        }
    }

    /* The prior on the scatter has heavy tails: a few samples outweigh it. */
    double spare = fmax(count - used, 0), prior_weight = 1 / (1 + spare / 2);

    fit->likelihood = -deviance / 2;
    fit->freedom = spare + prior_weight;
    fit->defiance = fmax((type_squares + 1) / (types_used + 1), 1);
    fit->run_variance = (run_squares + RUN_PRIOR * RUN_PRIOR) / (runs_used + 1);
    set_scatter(fit, (squares + prior_weight * scatter_prior(fit)) / fit->freedom, within, repeats);
}

/* Records each index's effect and each type's evidence. */
static int conclude(struct sx_fit *fit, const struct sx_design_row *rows, int count)
{
    double sum[SX_DESIGN_MAX_COLUMNS] = {0}, samples[SX_DESIGN_MAX_COLUMNS] = {0};

    for (int i = 0, size; i < count; i += size) {
        double total = 0, gain = index_gain(fit, size = group_size(rows + i, count - i));
        struct index_effect *effect = NULL;

        for (const struct sx_design_row *row = rows + i; row < rows + i + size; row++) {
            double residual = row->y - value_at(fit, row);

            total += residual;
            for (int k = 0; k < row->count; k++) {
                sum[row->term[k]] += residual;
                samples[row->term[k]]++;
            }
        }
        if (rows[i].index < 0)
            continue;
        if (!(effect = SX_PUSH(fit->indexes, fit->index_count)))
            return -1;
        *effect = (struct index_effect){rows[i].index, gain * total, gain * fit->noise_variance};
    }
    for (int i = 0, term = SX_DESIGN_FIRST_TYPE; i < fit->terms.type_count; i++, term++)
        fit->evidence[i] = (struct sx_effect_estimate){
            fit->terms.types[i],
            {fit->coefficient[SX_DESIGN_SENSITIVITY] * fit->terms.expected[i] +
                 fit->coefficient[term] + sum[term] / samples[term],
             (fit->noise_variance + fit->index_variance) / samples[term]}};
    return 0;
}

static int rows_by_index(const void *a, const void *b)
{
    return ((const struct sx_design_row *)a)->index - ((const struct sx_design_row *)b)->index;
}

static int run_passes(struct sx_fit *fit, const struct sx_sample *samples, int count,
                      const struct sx_fit_prior *setting, double knee, int passes)
{
    int first = sx_design_init(&fit->terms, samples, count, setting, knee), rc;
    struct sx_design_row *rows = NULL;

    count -= first;
    if (!SX_NEW(fit->covariance, (size_t)fit->terms.count * fit->terms.count) ||
        !SX_NEW(rows, count))
        return -1;
    for (int i = 0; i < count; i++)
        rows[i] = sx_design_row(&fit->terms, &samples[first + i],
                                setting->types[samples[first + i].type].mean);
    if (fit->terms.run_count > 0)
        sx_array_sort(rows, count, sizeof(*rows), rows_by_index);
    fit->run_variance = RUN_PRIOR * RUN_PRIOR;
    fit->defiance = fit->terms.run_count > 0 ? 1 : FIRST_DEFIANCE;
    set_scatter(fit, scatter_prior(fit), 0, 0);
    for (int pass = 1; (rc = solve(fit, rows, count, setting)) == 0 && pass < passes; pass++)
        estimate_variances(fit, rows, count, setting);
    if (rc == 0)
        rc = conclude(fit, rows, count);
    free(rows);
    return rc;
}

struct sx_fit *sx_fit_create(const struct sx_sample *samples, int count,
                             const struct sx_fit_prior *setting, double knee)
{
    struct sx_fit *fit = calloc(1, sizeof(*fit));

    if (fit && run_passes(fit, samples, count, setting, knee, PASSES) == 0)
        return fit;
    sx_fit_destroy(fit);
    return NULL;
}

double sx_fit_likelihood(const struct sx_sample *samples, int count,
                         const struct sx_fit_prior *setting, double knee)
{
    struct sx_fit fit = {0};
    int rc = run_passes(&fit, samples, count, setting, knee, TRIAL_PASSES);

    free(fit.covariance);
    free(fit.indexes);
    return rc < 0 ? -INFINITY : fit.likelihood;
}

void sx_fit_destroy(struct sx_fit *fit)
{
    if (!fit)
        return;
    free(fit->covariance);
    free(fit->indexes);
    free(fit);
}

size_t sx_fit_bytes(const struct sx_fit *fit)
{
    return sizeof(*fit) + sizeof(*fit->covariance) * fit->terms.count * fit->terms.count +
           sizeof(*fit->indexes) * fit->index_count;
}

bool sx_fit_uses_size(const struct sx_fit *fit)
{
    return fit->terms.sized;
}

static int effect_by_index(const void *key, const void *effect)
{
    return *(const int *)key - ((const struct index_effect *)effect)->index;
}

struct sx_predictive sx_fit_predict(const struct sx_fit *fit, const struct sx_sample *task,
                                    struct sx_normal type)
{
    struct sx_design_row row = sx_design_row(&fit->terms, task, type.mean);
    const struct index_effect *effect =
        row.index < 0 ? NULL
                      : sx_array_search(&row.index, fit->indexes, fit->index_count, sizeof(*effect),
                                        effect_by_index);
    double mean = value_at(fit, &row) + (effect ? effect->mean : 0), doubt = 0;
    double spread = fit->noise_variance + (effect ? effect->variance : fit->index_variance);

    for (int i = 0; i < row.count; i++)
        for (int j = 0; j < row.count; j++)
            doubt +=
                row.x[i] * row.x[j] * fit->covariance[row.term[i] * fit->terms.count + row.term[j]];
    if (sx_design_type_column(&fit->terms, task->type) < 0)
        doubt += type.variance;
    if (fit->terms.sized) {
        double outside = fmax(task->log_size - fit->terms.high, fit->terms.low - task->log_size);

        doubt += pow(SLOPE_DRIFT * fmax(outside, 0), 2);
    }
    if (task->run && sx_design_array_column(&fit->terms, task->run) < 0)
        doubt += fit->run_variance;
    /* A variance that rests on few samples may be too small. This is about the ratio of Student's
     * 90th percentile to the normal's. */
    double caution = 1 + 0.8 / fit->freedom;

    return (struct sx_predictive){mean, caution * sqrt(spread), sqrt(fmax(doubt, 0))};
}

void sx_fit_step_leverage(const struct sx_fit *fit, const struct sx_sample *samples, int count,
                          double *absorbed)
{
    double sum[SX_DESIGN_MAX_COLUMNS] = {0}, square = 0;

    for (int at = count - 1; at >= 0; at--) {
        struct sx_design_row row = sx_design_row(&fit->terms, &samples[at], 0);

        for (int i = 0; i < row.count; i++) {
            const double *with = fit->covariance + (size_t)row.term[i] * fit->terms.count;

            square += row.x[i] * row.x[i] * with[row.term[i]];
            for (int j = 0; j < fit->terms.count; j++)
                square += 2 * row.x[i] * sum[j] * with[j];
            sum[row.term[i]] += row.x[i];
        }
        absorbed[at] = square / fit->noise_variance;
    }
}

double sx_fit_residual_df(const struct sx_fit *fit)
{
    return fit->freedom;
}

const struct sx_effect_estimate *sx_fit_effect_estimates(const struct sx_fit *fit, int *count)
{
    *count = fit->terms.type_count;
    return fit->evidence;
}
