#include "predict/fit.h"

#include <lapacke.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "common/array.h"

enum {
    LEVEL,
    SLOPE,
    BEND,
    FIRST_EFFECT
};
enum {
    MAX_TYPES = 24,
    MAX_RUNS = 12,
    MAX_TERMS = FIRST_EFFECT + MAX_TYPES + MAX_RUNS
};
enum {
    ROW_TERMS = 5,
    PASSES = 5
};

/* Priors, as standard deviations of logarithms. */
#define BEND_PRIOR 0.05
#define RUN_PRIOR 0.1
#define SCATTER_PRIOR 0.2
#define BLIND_ARRAY_SCATTER_PRIOR 0.4 /* tasks of unknown size differ more */

/* A sample's terms that are not zero. */
struct row {
    int term[ROW_TERMS], count;
    double x[ROW_TERMS], y;
    int index;
};

struct index_effect {
    int index;
    double mean, variance;
};

struct sx_fit {
    const struct sx_priors *priors;
    bool sized;
    double centre, low, high; /* of the log sizes */
    int type_count, run_count, terms;
    struct sx_evidence types[MAX_TYPES];
    uint32_t runs[MAX_RUNS];
    double coefficient[MAX_TERMS], *covariance; /* [terms][terms] */
    double run_variance, index_variance, noise_variance;
    double freedom; /* how much data stands behind those variances */
    struct index_effect *indexes;
    int index_count;
};

static int type_term(const struct sx_fit *fit, int type)
{
    for (int i = 0; i < fit->type_count; i++)
        if (fit->types[i].type == type)
            return FIRST_EFFECT + i;
    return -1;
}

static int run_term(const struct sx_fit *fit, uint32_t run)
{
    for (int i = 0; i < fit->run_count; i++)
        if (fit->runs[i] == run)
            return FIRST_EFFECT + fit->type_count + i;
    return -1;
}

static void put(struct row *row, int term, double x)
{
    if (term >= 0) {
        row->term[row->count] = term;
        row->x[row->count++] = x;
    }
}

static struct row row_of(const struct sx_fit *fit, const struct sx_sample *sample)
{
    struct row row = {.y = sample->log_value, .index = sample->run ? sample->index : -1};

    put(&row, LEVEL, 1);
    if (fit->sized) {
        /* Beyond the sizes seen, the curve goes on straight. */
        double x = sample->log_size - fit->centre;
        double edge = fmin(fmax(sample->log_size, fit->low), fit->high) - fit->centre;

        put(&row, SLOPE, x);
        put(&row, BEND, edge * (2 * x - edge));
    }
    put(&row, type_term(fit, sample->type), 1);
    put(&row, run_term(fit, sample->run), 1);
    return row;
}

static double value_at(const struct sx_fit *fit, const struct row *row)
{
    double sum = 0;

    for (int i = 0; i < row->count; i++)
        sum += row->x[i] * fit->coefficient[row->term[i]];
    return sum;
}

/* Gives terms to the newest types and runs, and returns the first sample that they cover. */
static int choose_terms(struct sx_fit *fit, const struct sx_sample *samples, int count)
{
    int first = count;

    fit->low = INFINITY;
    fit->high = -INFINITY;
    for (; first > 0; first--) {
        const struct sx_sample *sample = &samples[first - 1];
        bool new_type = type_term(fit, sample->type) < 0;
        bool new_run = sample->run && run_term(fit, sample->run) < 0;

        if ((new_type && fit->type_count == MAX_TYPES) || (new_run && fit->run_count == MAX_RUNS))
            break;
        if (new_type)
            fit->types[fit->type_count++].type = sample->type;
        if (new_run)
            fit->runs[fit->run_count++] = sample->run;
        if (fit->sized) {
            fit->centre += sample->log_size;
            fit->low = fmin(fit->low, sample->log_size);
            fit->high = fmax(fit->high, sample->log_size);
        }
    }
    fit->centre /= count - first;
    fit->terms = FIRST_EFFECT + fit->type_count + fit->run_count;
    return first;
}

static struct sx_belief prior_of(const struct sx_fit *fit, const struct sx_belief *types, int term)
{
    if (term < FIRST_EFFECT)
        return term == LEVEL ? (struct sx_belief){0, 1e6}
               : term == SLOPE
                   ? (struct sx_belief){fit->priors->slope, pow(fit->priors->slope_doubt, 2)}
                   : (struct sx_belief){0, BEND_PRIOR * BEND_PRIOR};
    if (term < FIRST_EFFECT + fit->type_count)
        return types[fit->types[term - FIRST_EFFECT].type];
    return (struct sx_belief){0, fit->run_variance};
}

/* The number of rows from this one on that share an index. */
static int group_size(const struct row *rows, int left)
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
static void add_group(struct sx_fit *fit, const struct row *rows, int size)
{
    double sum[MAX_TERMS] = {0}, sum_y = 0, gain = index_gain(fit, size);
    double weight = 1 / fit->noise_variance, *matrix = fit->covariance;

    for (const struct row *row = rows; row < rows + size; row++) {
        for (int i = 0; i < row->count; i++) {
            for (int j = 0; j < row->count; j++)
                matrix[row->term[i] * fit->terms + row->term[j]] += weight * row->x[i] * row->x[j];
            fit->coefficient[row->term[i]] += weight * row->x[i] * row->y;
            sum[row->term[i]] += row->x[i];
        }
        sum_y += row->y;
    }
    for (int i = 0; i < fit->terms; i++) {
        for (int j = 0; sum[i] != 0 && j < fit->terms; j++)
            matrix[i * fit->terms + j] -= weight * gain * sum[i] * sum[j];
        fit->coefficient[i] -= weight * gain * sum[i] * sum_y;
    }
}

/* The posterior of the coefficients, given the variances. */
static int solve(struct sx_fit *fit, const struct row *rows, int count,
                 const struct sx_belief *types)
{
    int n = fit->terms;

    memset(fit->covariance, 0, (size_t)n * n * sizeof(double));
    for (int term = 0; term < n; term++) {
        struct sx_belief prior = prior_of(fit, types, term);

        fit->covariance[term * n + term] = 1 / prior.variance;
        fit->coefficient[term] = prior.mean / prior.variance;
    }
    for (int i = 0, size; i < count; i += size)
        add_group(fit, rows + i, size = group_size(rows + i, count - i));
    if (LAPACKE_dposv(LAPACK_COL_MAJOR, 'U', n, 1, fit->covariance, n, fit->coefficient, n) != 0 ||
        LAPACKE_dpotri(LAPACK_COL_MAJOR, 'U', n, fit->covariance, n) != 0)
        return -1;
    for (int i = 0; i < n; i++)
        for (int j = 0; j < i; j++)
            fit->covariance[j * n + i] = fit->covariance[i * n + j];
    return 0;
}

/* How far the data, and not the prior, decided a term: from 0 to 1. */
static double learned(const struct sx_fit *fit, const struct sx_belief *types, int term)
{
    return 1 - fit->covariance[term * fit->terms + term] / prior_of(fit, types, term).variance;
}

static double scatter_prior(const struct sx_fit *fit)
{
    return pow(fit->run_count > 0 && !fit->sized ? BLIND_ARRAY_SCATTER_PRIOR : SCATTER_PRIOR, 2);
}

/* Splits the scatter into what an index keeps from run to run, and noise. Until an index has run
 * twice nothing tells them apart, and unexplained differences are taken to be partly lasting. */
static void set_scatter(struct sx_fit *fit, double total, double within, int repeats)
{
    const double prior_repeats = 3, fresh = fit->run_count == 0 ? 1 : fit->sized ? 0.8 : 0.3;

    fit->noise_variance = fmax(
        fmin((within + prior_repeats * fresh * total) / (repeats + prior_repeats), total), 1e-5);
    fit->index_variance = fmax(total - fit->noise_variance, 0);
}

static void estimate_variances(struct sx_fit *fit, const struct row *rows, int count,
                               const struct sx_belief *types)
{
    double squares = 0, within = 0, used = 0, run_squares = 0, runs_used = 0;
    int repeats = 0;

    for (int i = 0, size; i < count; i += size) {
        double sum = 0, group_squares = 0;

        size = group_size(rows + i, count - i);
        for (const struct row *row = rows + i; row < rows + i + size; row++) {
            double residual = row->y - value_at(fit, row);

            sum += residual;
            group_squares += residual * residual;
        }
        squares += group_squares;
        within += group_squares - sum * sum / size;
        repeats += size - 1;
    }
    for (int term = 0; term < fit->terms; term++) {
        used += learned(fit, types, term);
        if (term >= FIRST_EFFECT + fit->type_count) {
            run_squares += fit->coefficient[term] * fit->coefficient[term];
            runs_used += learned(fit, types, term);
        }
    }
    fit->freedom = fmax(count - used, 0) + 1;
    fit->run_variance = (run_squares + RUN_PRIOR * RUN_PRIOR) / (runs_used + 1);
    set_scatter(fit, (squares + scatter_prior(fit)) / fit->freedom, within, repeats);
}

/* Records each index's effect and each type's evidence. */
static int conclude(struct sx_fit *fit, const struct row *rows, int count)
{
    double sum[MAX_TERMS] = {0}, samples[MAX_TERMS] = {0};

    for (int i = 0, size; i < count; i += size) {
        double total = 0, gain = index_gain(fit, size = group_size(rows + i, count - i));
        struct index_effect *effect = NULL;

        for (const struct row *row = rows + i; row < rows + i + size; row++) {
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
    for (int term = FIRST_EFFECT; term < FIRST_EFFECT + fit->type_count; term++)
        fit->types[term - FIRST_EFFECT].effect =
            (struct sx_belief){fit->coefficient[term] + sum[term] / samples[term],
                               (fit->noise_variance + fit->index_variance) / samples[term]};
    return 0;
}

static int rows_by_index(const void *a, const void *b)
{
    return ((const struct row *)a)->index - ((const struct row *)b)->index;
}

struct sx_fit *sx_fit_create(const struct sx_sample *samples, int count, bool sized,
                             const struct sx_belief *types, const struct sx_priors *priors)
{
    struct sx_fit *fit = calloc(1, sizeof(*fit));
    struct row *rows = SX_NEW(rows, count);
    int rc = -1;

    if (!fit || !rows)
        goto done;
    fit->priors = priors;
    fit->sized = sized;

    int first = choose_terms(fit, samples, count);

    count -= first;
    for (int i = 0; i < count; i++)
        rows[i] = row_of(fit, &samples[first + i]);
    sx_array_sort(rows, count, sizeof(*rows), rows_by_index);
    if (!SX_NEW(fit->covariance, (size_t)fit->terms * fit->terms))
        goto done;
    fit->run_variance = RUN_PRIOR * RUN_PRIOR;
    set_scatter(fit, scatter_prior(fit), 0, 0);
    for (int pass = 1; (rc = solve(fit, rows, count, types)) == 0 && pass < PASSES; pass++)
        estimate_variances(fit, rows, count, types);
    if (rc == 0)
        rc = conclude(fit, rows, count);
done:
    free(rows);
    if (rc == 0)
        return fit;
    sx_fit_destroy(fit);
    return NULL;
}

void sx_fit_destroy(struct sx_fit *fit)
{
    if (!fit)
        return;
    free(fit->covariance);
    free(fit->indexes);
    free(fit);
}

bool sx_fit_is_sized(const struct sx_fit *fit)
{
    return fit->sized;
}

static int effect_by_index(const void *key, const void *effect)
{
    return *(const int *)key - ((const struct index_effect *)effect)->index;
}

struct sx_guess sx_fit_guess(const struct sx_fit *fit, const struct sx_sample *task,
                             struct sx_belief type)
{
    struct row row = row_of(fit, task);
    const struct index_effect *effect =
        row.index < 0 ? NULL
                      : sx_array_search(&row.index, fit->indexes, fit->index_count, sizeof(*effect),
                                        effect_by_index);
    double mean = value_at(fit, &row) + (effect ? effect->mean : 0), doubt = 0;
    double spread = fit->noise_variance + (effect ? effect->variance : fit->index_variance);

    for (int i = 0; i < row.count; i++)
        for (int j = 0; j < row.count; j++)
            doubt += row.x[i] * row.x[j] * fit->covariance[row.term[i] * fit->terms + row.term[j]];
    if (type_term(fit, task->type) < 0) {
        mean += type.mean;
        doubt += type.variance;
    }
    if (task->run && run_term(fit, task->run) < 0)
        doubt += fit->run_variance;
    /* A variance that rests on few samples may be too small. This is about the ratio of Student's
     * 90th percentile to the normal's. */
    double caution = 1 + 0.8 / fit->freedom;

    return (struct sx_guess){mean, caution * sqrt(spread), sqrt(fmax(doubt, 0))};
}

const struct sx_evidence *sx_fit_evidence(const struct sx_fit *fit, int *count)
{
    *count = fit->type_count;
    return fit->types;
}
