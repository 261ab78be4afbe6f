#include "plan/noise.h"

#include <pthread.h>
#include <stdlib.h>

#include "common/array.h"
#include "common/random.h"
#include "common/stats.h"

/* A draw picks one of a distribution's evenly spaced quantiles. Tasks whose cv is within a few
 * percent share a table. */
enum {
    QUANTILE_BITS = 10,
    QUANTILES = 1 << QUANTILE_BITS,
    MAX_TABLES = 64,
    GRID_TABLES = 40
};
#define CV_TOLERANCE 0.08

/* Each running task has a cv of its own, and making their tables would be most of the cost of a
 * small plan. They take the nearest of a geometric grid of lognormal tables, which is made once. */
#define GRID_MIN_CV 0.02
#define GRID_RATIO 1.13

struct sx_noise {
    const struct sx_problem *problem;
    enum sx_kernel kernel;
    int table_count;
    double cv[MAX_TABLES];
    float *table[MAX_TABLES];
    const float **table_of; /* by task */
    bool varies;
};

static double standard_normal[QUANTILES];
static float grid[GRID_TABLES][QUANTILES];

/* The quantiles of a standard normal that is cut off at plus and minus limit. */
static void fill_quantiles(double limit, double *z)
{
    double mass = 2 * sx_stats_normal_cdf(limit) - 1;

    for (int i = 0; i < QUANTILES / 2; i++) {
        z[QUANTILES / 2 + i] = sx_stats_normal_quantile(0.5 + mass * (i + 0.5) / QUANTILES);
        z[QUANTILES / 2 - 1 - i] = -z[QUANTILES / 2 + i];
    }
}

static void fill_table(enum sx_noise_model model, double cv, float *table)
{
    double z[QUANTILES] = {0}, sum = 0, sigma = sqrt(log1p(cv * cv));

    if (model == SX_NOISE_NORMAL && cv > 0)
        fill_quantiles(0.5 / cv, z);
    for (int i = 0; i < QUANTILES; i++) {
        table[i] = cv == 0                    ? 1
                   : model == SX_NOISE_NORMAL ? (float)(1 + cv * z[i])
                                              : expf((float)(sigma * standard_normal[i]));
        sum += table[i];
    }
    for (int i = 0; i < QUANTILES; i++)
        table[i] = (float)(table[i] * (QUANTILES / sum));
}

static void fill_shared_tables(void)
{
    fill_quantiles(INFINITY, standard_normal);
    for (int i = 0; i < GRID_TABLES; i++)
        fill_table(SX_NOISE_LOGNORMAL, GRID_MIN_CV * pow(GRID_RATIO, i), grid[i]);
}

/* NULL means ENOMEM. */
static const float *table_for(struct sx_noise *noise, double cv)
{
    int nearest = 0;

    for (int i = 1; i < noise->table_count; i++)
        if (fabs(noise->cv[i] - cv) < fabs(noise->cv[nearest] - cv))
            nearest = i;
    if (noise->table_count == MAX_TABLES ||
        (noise->table_count > 0 && fabs(noise->cv[nearest] - cv) <= CV_TOLERANCE * cv))
        return noise->table[nearest];

    float *table = SX_NEW(table, QUANTILES);

    if (table) {
        fill_table(noise->problem->noise, cv, table);
        noise->cv[noise->table_count] = cv;
        noise->table[noise->table_count++] = table;
    }
    return table;
}

struct sx_noise *sx_noise_create(const struct sx_problem *problem, enum sx_kernel kernel)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    struct sx_noise *noise = calloc(1, sizeof(*noise));

    pthread_once(&once, fill_shared_tables);
    if (!noise || !(noise->table_of = sx_array_create(problem->task_count, sizeof(float *))))
        goto fail;
    noise->problem = problem;
    noise->kernel = kernel;
    /* Backward, as tasks that have yet to start come last, and their cv matters most. */
    for (int t = problem->task_count - 1; t >= 0; t--) {
        const struct sx_task *task = &problem->tasks[t];
        double cv = problem->noise == SX_NOISE_NONE ? 0 : task->cv;

        if (problem->noise == SX_NOISE_LOGNORMAL && task->fixed != SX_NOWHERE && cv >= GRID_MIN_CV)
            noise->table_of[t] =
                grid[lround(fmin(log(cv / GRID_MIN_CV) / log(GRID_RATIO), GRID_TABLES - 1))];
        else if (!(noise->table_of[t] = table_for(noise, cv)))
            goto fail;
        noise->varies |= cv > 0;
    }
    return noise;
fail:
    sx_noise_destroy(noise);
    return NULL;
}

void sx_noise_destroy(struct sx_noise *noise)
{
    if (!noise)
        return;
    for (int i = 0; i < noise->table_count; i++)
        free(noise->table[i]);
    free(noise->table_of);
    free(noise);
}

bool sx_noise_is_zero(const struct sx_noise *noise)
{
    return !noise->varies;
}

/* A quantile's number, from a counter. It needs no state and only 32-bit multiplications. */
static inline uint32_t pick(uint64_t seed, uint32_t counter)
{
    uint32_t x = (counter + (uint32_t)seed) * 0x9e3779b1U;

    x = (x ^ (x >> 16) ^ (uint32_t)(seed >> 32)) * 0x85ebca6bU;
    x = (x ^ (x >> 13)) * 0xc2b2ae35U;
    x = (x ^ (x >> 16)) * 0x9e3779b1U;
    return x >> (32 - QUANTILE_BITS);
}

static void look_up_scalar(const float *table, uint64_t seed, size_t from, size_t to, float *out)
{
    for (size_t i = from; i < to; i++)
        out[i] = table[pick(seed, (uint32_t)i)];
}

SX_VECTORISED
static void look_up_vector(const float *table, uint64_t seed, size_t from, size_t to, float *out)
{
    for (; from < to; from += SX_LANES) {
        uint32_t picks[SX_LANES];
        size_t many = SX_MIN(to - from, SX_LANES);

#pragma omp simd
        for (uint32_t lane = 0; lane < SX_LANES; lane++)
            picks[lane] = pick(seed, (uint32_t)from + lane);
        for (size_t lane = 0; lane < many; lane++)
            out[from + lane] = table[picks[lane]];
    }
}

void sx_noise_draw(const struct sx_noise *noise, uint64_t seed, int width, float *factor)
{
    int tasks = noise->problem->task_count;

    for (int first = 0, last = 0; first < tasks; first = last) {
        while (last < tasks && noise->table_of[last] == noise->table_of[first])
            last++;
        (noise->kernel == SX_KERNEL_SCALAR ? look_up_scalar : look_up_vector)(
            noise->table_of[first], seed, (size_t)first * width, (size_t)last * width, factor);
    }
}

void sx_noise_add_stage_error(const struct sx_noise *noise, uint64_t seed, int width, float *factor)
{
    const struct sx_problem *problem = noise->problem;

    seed = sx_random_stream(seed, 1);
    for (int t = 0; t < problem->task_count; t++) {
        const struct sx_task *task = &problem->tasks[t];

        for (int lane = 0; task->stage_log_sd > 0 && lane < width; lane++)
            factor[(size_t)t * width + lane] *=
                expf((float)(task->stage_log_sd *
                             standard_normal[pick(seed, (uint32_t)(task->stage * width + lane))]));
    }
}

double sx_noise_remaining(enum sx_noise_model model, double mean, double elapsed, double *cv)
{
    /* The chance that the estimate is simply wrong. The longer a task outlasts it, the likelier
     * that becomes, and then the best guess is as long again. */
    const double mistaken = 0.0005, far_tail = 6;
    double sigma = model == SX_NOISE_NONE ? 0 : sqrt(log1p(*cv * *cv));

    if (elapsed <= 0)
        return mean;
    if (sigma == 0 && mean > elapsed) {
        *cv = 0;
        return mean - elapsed;
    }

    /* The moments of a lognormal above a threshold. They serve the cut-off normal too. */
    double z = sigma > 0 && mean > 0 ? (log(elapsed / mean) + sigma * sigma / 2) / sigma : INFINITY;

    if (z > far_tail) {
        *cv = 1;
        return elapsed;
    }

    double survival = sx_stats_normal_cdf(-z),
           first = mean * sx_stats_normal_cdf(sigma - z) / survival;
    double second =
        mean * mean * exp(sigma * sigma) * sx_stats_normal_cdf(2 * sigma - z) / survival;
    double remaining = fmax(first - elapsed, 1e-6 * mean),
           p_mistaken = mistaken / (mistaken + survival);

    *cv = fmin(sqrt(fmax(second - first * first, 0)) / remaining, 2);
    return (1 - p_mistaken) * remaining + p_mistaken * fmax(elapsed, remaining);
}
