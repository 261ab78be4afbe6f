#include "predict/contrast.h"

#include <lapacke.h>
#include <math.h>
#include <stdlib.h>

#include "common/array.h"

/* On the log scale. */
#define REPEAT_SD 0.1       /* prior, between runs of the same work */
#define VARIANT_SD 0.5      /* prior, between the work of two variants */
#define CLUSTER_GAP 0.5     /* between sorted run times on one type, which ends a cluster */
#define MAX_INTERACTION 1.1 /* of kind and type, beyond 3 sd of the type's pooled effect */
#define FLAT_VARIANCE 100.0

/* The runs of one variant on one type. */
struct anova_cell {
    int64_t exact_hash;
    int type; /* an index into the contrast's effects */
    int count;
    double mean;     /* less the effects of size and index, and the type's pooled effect */
    double variance; /* of one run; 0 for plain jobs, until their repeats estimate it */
    bool array, instant;
};

/* The normal equations for how far each type's effect is from its pooled one. */
struct normal_equations {
    int size;
    struct sx_normal pooled[SX_DESIGN_MAX_TYPES];
    double share[SX_DESIGN_MAX_TYPES]; /* of the kind's samples */
    double
        weight[SX_DESIGN_MAX_TYPES]; /* the precision of all that compares the type with another */
    double matrix[SX_DESIGN_MAX_TYPES * SX_DESIGN_MAX_TYPES], rhs[SX_DESIGN_MAX_TYPES];
};

/* Adds cells that share an intercept, which is integrated out. */
static void add_group(struct normal_equations *equations, const double *means,
                      const double *weights)
{
    double total = 0, sum = 0;
    int n = equations->size, types = 0;

    for (int i = 0; i < n; i++) {
        types += weights[i] > 0;
        total += weights[i];
        sum += weights[i] * means[i];
    }
    for (int i = 0; types > 1 && i < n; i++) {
        for (int j = 0; j < n; j++)
            equations->matrix[i * n + j] += weights[i] * ((i == j) - weights[j] / total);
        equations->rhs[i] += weights[i] * (means[i] - sum / total);
        equations->weight[i] += weights[i];
    }
}

static int by_variant_and_type(const void *left, const void *right)
{
    const struct anova_cell *a = left, *b = right;

    return a->exact_hash != b->exact_hash ? (a->exact_hash > b->exact_hash ? 1 : -1)
                                          : a->type - b->type;
}

static int by_type_and_mean(const void *left, const void *right)
{
    const struct anova_cell *a = left, *b = right;

    return a->type != b->type ? a->type - b->type : (a->mean > b->mean) - (a->mean < b->mean);
}

/* Makes a cell of each sample on the latest types, from its residual. Returns their number, or
 * -1. */
static int make_cells(struct sx_contrast *contrast, struct normal_equations *equations,
                      const struct sx_sample *samples, int count, const struct sx_fit_prior *prior,
                      struct anova_cell *cells)
{
    struct sx_fit *fit = sx_fit_create(samples, count, prior);
    int taken = 0;

    if (!fit)
        return -1;
    for (int i = count - 1; i >= 0; i--) {
        struct sx_sample task = samples[i];
        int at = 0;

        while (at < contrast->type_count && contrast->effects[at].type != task.type)
            at++;
        if (at == SX_DESIGN_MAX_TYPES)
            continue;
        if (at == contrast->type_count)
            contrast->effects[contrast->type_count++].type = task.type;
        equations->pooled[at] = prior->types[task.type];
        equations->share[at] += 1.0 / count;
        if (prior->name_only)
            task.exact_hash = task.array_id ? (int64_t)task.array_id : -1 - i;
        task.type = samples[count - 1].type;
        task.array_id = task.array_id ? UINT32_MAX : 0;

        struct sx_predictive predictive = sx_fit_predict(fit, &task, prior->types[task.type]);

        cells[taken++] = (struct anova_cell){
            .exact_hash = task.exact_hash,
            .type = at,
            .count = 1,
            .mean = task.log_value - predictive.mean - equations->pooled[at].mean,
            .variance = task.array_id ? predictive.residual_sd * predictive.residual_sd : 0,
            .array = task.array_id != 0,
            .instant = task.log_value < log(prior->hyper->instant_s),
        };
    }
    equations->size = contrast->type_count;
    sx_fit_destroy(fit);
    return taken;
}

/* Merges the cells of each variant and type, and pools the variance of plain jobs' repeats
 * (Welford's update). Returns the number of cells. */
static int merge_cells(struct anova_cell *cells, int count)
{
    double squares = REPEAT_SD * REPEAT_SD;
    int merged = 0, repeats = 1;

    sx_array_sort(cells, count, sizeof(*cells), by_variant_and_type);
    for (int i = 0; i < count; i++) {
        if (merged == 0 || by_variant_and_type(&cells[merged - 1], &cells[i])) {
            cells[merged++] = cells[i];
            continue;
        }

        struct anova_cell *cell = &cells[merged - 1];
        double delta = cells[i].mean - cell->mean;

        cell->mean += delta / ++cell->count;
        cell->instant &= cells[i].instant;
        squares += cell->array ? 0 : delta * (cells[i].mean - cell->mean);
        repeats += !cell->array;
    }
    for (int i = 0; i < merged; i++)
        cells[i].variance = cells[i].array ? cells[i].variance : squares / repeats;
    return merged;
}

/* Adds each variant that has run on several types. Leaves the plain jobs that have run on one in
 * cells, and returns their number. */
static int add_variants(struct normal_equations *equations, struct anova_cell *cells, int count)
{
    int unpaired = 0;

    for (int first = 0, end = 0; first < count; first = end) {
        double means[SX_DESIGN_MAX_TYPES] = {0}, weights[SX_DESIGN_MAX_TYPES] = {0};
        bool instant = true;

        for (; end < count && cells[end].exact_hash == cells[first].exact_hash; end++) {
            means[cells[end].type] = cells[end].mean;
            weights[cells[end].type] = cells[end].count / cells[end].variance;
            instant &= cells[end].instant;
        }
        if (!instant)
            add_group(equations, means, weights);
        if (end == first + 1 && !cells[first].array)
            cells[unpaired++] = cells[first];
    }
    return unpaired;
}

/* Finds each type's cell that is nearest to the level. Returns the sum of their distances. */
static double find_nearest(const struct anova_cell *cells, int count, double level, int *nearest)
{
    double sum = 0;

    for (int first = 0, end = 0; first < count; first = end) {
        int *best = &nearest[cells[first].type];

        for (*best = first; end < count && cells[end].type == cells[first].type; end++)
            if (fabs(cells[end].mean - level) < fabs(cells[*best].mean - level))
                *best = end;
        sum += fabs(cells[*best].mean - level);
    }
    return sum;
}

/* The medoid: the level that is nearest to some cell of every type. */
static double common_level(const struct anova_cell *cells, int count)
{
    double level = 0, min_distance = INFINITY;
    int nearest[SX_DESIGN_MAX_TYPES];

    for (int i = 0; i < count; i++) {
        double distance = find_nearest(cells, count, cells[i].mean, nearest);

        if (distance < min_distance) {
            min_distance = distance;
            level = cells[i].mean;
        }
    }
    return level;
}

static bool same_cluster(const struct anova_cell *lower, const struct anova_cell *upper)
{
    return lower->type == upper->type && upper->mean - lower->mean < CLUSTER_GAP;
}

/* Plain jobs of different variants may still be similar work. On each type, this takes the
 * single-linkage cluster of run times that is nearest to the common level, if it has two cells or
 * more. Types were not assigned at random, so the cluster's variance does not shrink with its
 * size. */
static void add_similar(struct normal_equations *equations, struct anova_cell *cells, int count)
{
    double means[SX_DESIGN_MAX_TYPES] = {0}, weights[SX_DESIGN_MAX_TYPES] = {0};
    int nearest[SX_DESIGN_MAX_TYPES];
    bool instant = true;

    sx_array_sort(cells, count, sizeof(*cells), by_type_and_mean);

    double level = common_level(cells, count);

    find_nearest(cells, count, level, nearest);
    for (int first = 0, end = 0; first < count; first = end) {
        int type = cells[first].type, low = nearest[type], high = low;
        double mean = 0, squares = 0;

        while (end < count && cells[end].type == type)
            end++;
        while (low > first && same_cluster(&cells[low - 1], &cells[low]))
            low--;
        while (high + 1 < end && same_cluster(&cells[high], &cells[high + 1]))
            high++;
        if (low == high || fabs(cells[nearest[type]].mean - level) >
                               MAX_INTERACTION + 3 * sqrt(equations->pooled[type].variance))
            continue;
        for (int i = low; i <= high; i++) {
            double delta = cells[i].mean - mean;

            mean += delta / (i - low + 1);
            squares += delta * (cells[i].mean - mean);
            instant &= cells[i].instant;
        }
        means[type] = mean;
        weights[type] = 1 / (squares / (high - low) + VARIANT_SD * VARIANT_SD / (high - low + 1));
    }
    if (!instant)
        add_group(equations, means, weights);
}

/* Leaves the solution in rhs, and the upper triangle of its covariance in matrix. */
static int solve(struct normal_equations *equations, bool with_prior)
{
    int n = equations->size;

    for (int i = 0; i < n; i++)
        equations->matrix[i * n + i] +=
            1 / (with_prior ? equations->pooled[i].variance : FLAT_VARIANCE);
    return LAPACKE_dposv(LAPACK_COL_MAJOR, 'U', n, 1, equations->matrix, n, equations->rhs, n) ==
                       0 &&
                   LAPACKE_dpotri(LAPACK_COL_MAJOR, 'U', n, equations->matrix, n) == 0
               ? 0
               : -1;
}

/* The variance of a type's effect less the mean effect over the kind's samples. */
static double variance_against_usual(const struct normal_equations *solved, int type)
{
    double variance = 0;

    for (int i = 0; i < solved->size; i++)
        for (int j = 0; j < solved->size; j++)
            variance += ((i == type) - solved->share[i]) * ((j == type) - solved->share[j]) *
                        solved->matrix[SX_MAX(i, j) * solved->size + SX_MIN(i, j)];
    return fmax(variance, 0);
}

static int record_effects(struct sx_contrast *contrast, struct normal_equations *equations)
{
    struct normal_equations flat = *equations;

    if (solve(&flat, false) < 0 || solve(equations, true) < 0)
        return -1;
    for (int i = 0; i < equations->size; i++) {
        double pooled = equations->pooled[i].mean;

        contrast->effects[i].effect =
            (struct sx_normal){pooled + equations->rhs[i], variance_against_usual(equations, i)};
        if (flat.weight[i] > 0)
            contrast->estimates[contrast->estimate_count++] = (struct sx_effect_estimate){
                contrast->effects[i].type, {pooled + flat.rhs[i], 1 / flat.weight[i]}};
    }
    return 0;
}

int sx_contrast_fit(struct sx_contrast *contrast, const struct sx_sample *samples, int count,
                    const struct sx_fit_prior *prior)
{
    struct normal_equations equations = {0};
    struct anova_cell *cells = SX_NEW(cells, count);

    *contrast = (struct sx_contrast){0};
    if (!cells || (count = make_cells(contrast, &equations, samples, count, prior, cells)) < 0) {
        free(cells);
        return -1;
    }
    count = merge_cells(cells, count);
    add_similar(&equations, cells, add_variants(&equations, cells, count));
    free(cells);
    return record_effects(contrast, &equations);
}
