#include "predict/knn_mixture.h"

#include "common/array.h"

/* Mixtures are added up in a histogram of the log value, from a tenth to beyond 10^8. */
#define LOG_MIN (-2.3F)
#define BIN_WIDTH 0.0625F

enum {
    BINS = 344,
    KERNEL_POINTS = 4,
    MAX_COMPONENTS = 3 * SX_KNN_MAX_NEIGHBOURS,
};

#define SPREAD_WIDTH 0.35F
#define RESCALED_WIDTH 0.25F
#define CENSORED_SPAN 3.0F /* where there is no limit */
#define MAX_LOGIT 30.0F

/* The score's kernel is exp(-|d|) on the log scale, which is the smaller value over the greater,
 * plus a wider one that minds the tails. */
#define WIDE_SCORE_SCALE 4.0F
#define WIDE_SCORE_WEIGHT 0.7F

#define LEARNING_RATE 0.1F
#define MIN_SQUARES 0.1F

/* By how much the squared gradients and the offsets themselves fade in each step. */
struct decay {
    float squares, value;
};
static const struct decay cluster_decay = {.squares = 1e-3F, .value = 2e-5F};
static const struct decay user_decay = {.squares = 1e-2F, .value = 1e-3F};

/* Where learning starts. The prior's logit is 0. */
static const float built_in_bias[SX_KNN_KERNELS] = {[SX_KNN_POINT] = 2, [SX_KNN_SPREAD] = 1};
static const float built_in[SX_KNN_FEATURES] = {
    [SX_KNN_OTHER_WORK] = -1,
    [SX_KNN_OTHER_KIND] = -0.7F,
    [SX_KNN_OTHER_NAME] = -0.7F,
    [SX_KNN_INPUT_DISTANCE] = -1,
    [SX_KNN_OTHER_REQUEST] = -0.4F,
    [SX_KNN_OTHER_LIMIT] = -0.6F,
    [SX_KNN_LIMIT_DISTANCE] = -0.5F,
    [SX_KNN_CPU_DISTANCE] = -0.4F,
    [SX_KNN_OTHER_GPUS] = -0.5F,
    [SX_KNN_OTHER_PARTITION] = -0.3F,
    [SX_KNN_OTHER_SECOND_LIMIT] = -0.2F,
    [SX_KNN_LIKE_RANK] = -0.5F,
    [SX_KNN_SUBMIT_AGE] = -0.6F,
    [SX_KNN_GAP_DISTANCE] = -0.3F,
    [SX_KNN_SAME_PLACE] = 0.5F,
    [SX_KNN_FAILED] = -0.4F,
    [SX_KNN_OVER_LIMIT] = -0.4F,
};

struct mixture_component {
    const struct sx_knn_neighbour *neighbour;
    enum sx_knn_kernel kernel;
    float weight;
    short bins[KERNEL_POINTS];
};

struct mixture_histogram {
    struct mixture_component components[MAX_COMPONENTS];
    int count;
    float total;
    float mass[BINS];
    float moment[BINS]; /* about the bin's lower edge, so that a lone value is kept exactly */
};

static int bin_of(float log_value)
{
    float place = (log_value - LOG_MIN) / BIN_WIDTH;

    return place < 0 ? 0 : place < BINS ? (int)place : BINS - 1;
}

static float lower_edge(int bin)
{
    return LOG_MIN + (float)bin * BIN_WIDTH;
}

static int add_point(struct mixture_histogram *histogram, const struct sx_knn_mixture *mixture,
                     float log_value, float mass)
{
    log_value = SX_MIN(log_value, mixture->log_max);

    int bin = bin_of(log_value);

    histogram->mass[bin] += mass;
    histogram->moment[bin] += mass * (log_value - lower_edge(bin));
    histogram->total += mass;
    return bin;
}

static float kernel_point(const struct sx_knn_mixture *mixture,
                          const struct mixture_component *component, int point)
{
    static const float normal[KERNEL_POINTS] = {-1.2F, -0.35F, 0.35F, 1.2F};
    float centre = component->neighbour->log_value;

    switch (component->kernel) {
    case SX_KNN_SPREAD:
        return centre + SPREAD_WIDTH * normal[point];
    case SX_KNN_RESCALED:
        return centre + mixture->log_limit - component->neighbour->log_limit +
               RESCALED_WIDTH * normal[point];
    case SX_KNN_CENSORED:
        return centre + (isnan(mixture->log_limit) ? CENSORED_SPAN : mixture->log_limit - centre) *
                            (float)(point + 1) / KERNEL_POINTS;
    default:
        return centre;
    }
}

static bool applies(enum sx_knn_kernel kernel, const struct sx_knn_mixture *mixture,
                    const struct sx_knn_neighbour *neighbour)
{
    if (neighbour->running || kernel == SX_KNN_CENSORED)
        return neighbour->running && kernel == SX_KNN_CENSORED;
    return kernel != SX_KNN_RESCALED || fabsf(neighbour->log_limit - mixture->log_limit) > 0;
}

static void add_kernel(struct mixture_histogram *histogram, const struct sx_knn_mixture *mixture,
                       enum sx_knn_kernel kernel, const float *coefficients)
{
    for (int n = 0; n < mixture->count; n++) {
        const struct sx_knn_neighbour *neighbour = &mixture->neighbours[n];
        float logit = built_in_bias[kernel];

        if (!applies(kernel, mixture, neighbour))
            continue;
#pragma omp simd reduction(+ : logit)
        for (int f = 0; f < SX_KNN_FEATURES; f++)
            logit += coefficients[f] * neighbour->features[f];

        struct mixture_component *component = &histogram->components[histogram->count++];

        *component = (struct mixture_component){
            .neighbour = neighbour, .kernel = kernel, .weight = expf(SX_MIN(logit, MAX_LOGIT))};
        for (int i = 0; i < KERNEL_POINTS; i++)
            component->bins[i] =
                (short)add_point(histogram, mixture, kernel_point(mixture, component, i),
                                 component->weight / KERNEL_POINTS);
    }
}

static void add_up(struct mixture_histogram *histogram, const struct sx_knn_mixture *mixture,
                   const struct sx_knn_offsets *cluster, const struct sx_knn_offsets *user)
{
    *histogram = (struct mixture_histogram){0};
    for (int i = 0; i < SX_KNN_PRIOR_POINTS; i++)
        add_point(histogram, mixture, fmaxf(mixture->prior_top - (float)i, 0), mixture->prior[i]);
    for (int kernel = 0; kernel < SX_KNN_KERNELS; kernel++) {
        float coefficients[SX_KNN_FEATURES];

        for (int f = 0; f < SX_KNN_FEATURES; f++)
            coefficients[f] = built_in[f] + cluster->value[kernel][f] + user->value[kernel][f];
        add_kernel(histogram, mixture, kernel, coefficients);
    }
}

struct sx_distribution sx_knn_mixture_quantiles(const struct sx_knn_mixture *mixture,
                                                const struct sx_knn_offsets *cluster,
                                                const struct sx_knn_offsets *user,
                                                const double probabilities[SX_DISTRIBUTION_POINTS])
{
    struct mixture_histogram histogram;
    struct sx_distribution distribution;
    float log_value = NAN;
    double mass = 0;

    add_up(&histogram, mixture, cluster, user);
    for (int i = 0, bin = 0; i < SX_DISTRIBUTION_POINTS; i++) {
        for (; bin < BINS && mass < probabilities[i] * histogram.total; bin++) {
            if (histogram.mass[bin] > 0)
                log_value = lower_edge(bin) + histogram.moment[bin] / histogram.mass[bin];
            mass += histogram.mass[bin];
        }
        /* A value in the limit's own bin is the limit. */
        distribution.log_value[i] =
            bin_of(log_value) == bin_of(mixture->log_max) && isfinite(mixture->log_max)
                ? mixture->log_max
                : log_value;
    }
    return distribution;
}

/* Adds the convolution with a two-sided exponential. */
static void convolve(const float *in, float *out, float scale, float weight)
{
    float fading = expf(-BIN_WIDTH / scale), up = 0, down = 0;

    for (int i = 0; i < BINS; i++) {
        up = up * fading + in[i];
        out[i] += weight * up;
        out[BINS - 1 - i] += weight * down;
        down = (down + in[BINS - 1 - i]) * fading;
    }
}

static void step(struct sx_knn_offsets *offsets, float gradient[][SX_KNN_FEATURES],
                 struct decay decay)
{
    for (int kernel = 0; kernel < SX_KNN_KERNELS; kernel++) {
        for (int f = 0; f < SX_KNN_FEATURES; f++) {
            float slope = gradient[kernel][f], *squares = &offsets->squares[kernel][f];

            if (slope == 0)
                continue;
            *squares += slope * slope - decay.squares * *squares;
            offsets->value[kernel][f] += LEARNING_RATE * slope / sqrtf(*squares + MIN_SQUARES) -
                                         decay.value * offsets->value[kernel][f];
        }
    }
}

/* The kernel score is 2 E k(X, y) - E k(X, X'). Its derivative by the mass in a bin is, up to a
 * factor, the kernel's convolution with the outcome less the mixture. */
void sx_knn_mixture_learn(const struct sx_knn_mixture *mixture, float log_value,
                          struct sx_knn_offsets *cluster, struct sx_knn_offsets *user)
{
    struct mixture_histogram histogram;
    float residual[BINS], gain[BINS] = {0}, mean_gain = 0;
    float gradient[SX_KNN_KERNELS][SX_KNN_FEATURES] = {0};

    add_up(&histogram, mixture, cluster, user);
    for (int i = 0; i < BINS; i++)
        residual[i] = -histogram.mass[i] / histogram.total;
    residual[bin_of(SX_MIN(log_value, mixture->log_max))] += 1;
    convolve(residual, gain, 1, 1);
    convolve(residual, gain, WIDE_SCORE_SCALE, WIDE_SCORE_WEIGHT);
    for (int i = 0; i < BINS; i++)
        mean_gain += gain[i] * histogram.mass[i] / histogram.total;
    for (int c = 0; c < histogram.count; c++) {
        const struct mixture_component *component = &histogram.components[c];
        float slope = -mean_gain;

        for (int i = 0; i < KERNEL_POINTS; i++)
            slope += gain[component->bins[i]] / KERNEL_POINTS;
        slope *= component->weight / histogram.total;
#pragma omp simd
        for (int f = 0; f < SX_KNN_FEATURES; f++)
            gradient[component->kernel][f] += slope * component->neighbour->features[f];
    }
    step(cluster, gradient, cluster_decay);
    step(user, gradient, user_decay);
}
