#include "predict/changepoint.h"

#include <math.h>
#include <stdlib.h>

#include "common/array.h"

enum {
    MAX_CHANGES = 4,
    SUPERSEDING_RUNS = 4
};

#define MIN_STEP 0.15
#define MIN_EXTRAPOLATED_STEP 0.8 /* less may be due to the new type or size */
#define MIN_Z_SCORE 4.5
#define NOISE_SD 0.1

/* The mean residual of a run: a plain job, or tasks of an array that ended one after the other. */
struct run_residual {
    int first, count;
    double residual;
    bool interpolated; /* the kind had run on its type before, with such a size and CPUs */
};

/* From one run on, the log values are higher by step. */
struct level_shift {
    int run;
    double step, se;
};

/* Or either is unknown. */
static bool same_cpus(const struct sx_sample *a, const struct sx_sample *b)
{
    return !(fabsf(a->log_count[SX_COUNT_CPUS] - b->log_count[SX_COUNT_CPUS]) > 0);
}

static bool is_interpolated(const struct sx_sample *samples, int at, bool sized)
{
    bool below = false, above = false;

    for (int i = at - 1; i >= 0 && !(below && above); i--) {
        if (samples[i].type == samples[at].type && same_cpus(&samples[i], &samples[at])) {
            below |= !sized || samples[i].log_size < samples[at].log_size + 0.1;
            above |= !sized || samples[i].log_size > samples[at].log_size - 0.1;
        }
    }
    return below && above;
}

/* Takes each run's residual without its array's random effect. Returns the number of runs. */
static int run_residuals(const struct sx_fit *fit, const struct sx_sample *samples, int count,
                         const struct sx_fit_prior *prior, struct run_residual *runs)
{
    int taken = 0;

    for (int i = 0; i < count; i++) {
        struct sx_sample task = samples[i];

        if (i == 0 || !task.array_id || task.array_id != samples[i - 1].array_id)
            runs[taken++] = (struct run_residual){
                .first = i,
                .interpolated = task.array_id || is_interpolated(samples, i, prior->sized)};

        struct run_residual *run = &runs[taken - 1];

        task.array_id = task.array_id ? UINT32_MAX : 0;
        run->residual +=
            (task.log_value - sx_fit_predict(fit, &task, prior->types[task.type]).mean -
             run->residual) /
            ++run->count;
    }
    return taken;
}

/* The latest shift that is significant, abrupt, and shown by two runs in a row. Its run is 0 if
 * there is none. leverage is NULL for arrays, whose random effects take up a shift instead. */
static struct level_shift find_change(const struct run_residual *runs, int count,
                                      const double *leverage, double residual_df)
{
    double total = 0, jumps = 0, after = runs[count - 1].residual;

    for (int i = 0; i < count; i++) {
        total += runs[i].residual;
        jumps += i > 0 ? pow(runs[i].residual - runs[i - 1].residual, 2) / 2 : 0;
    }
    for (int at = count - 2; at >= 2; at--) {
        int since = count - at;
        double before = (runs[at - 1].residual + runs[at - 2].residual) / 2;
        double jump = runs[at].residual - runs[at - 1].residual;
        /* Successive differences estimate the noise, as other shifts hardly enter them. */
        double noise = (jumps - jump * jump / 2 + NOISE_SD * NOISE_SD) / fmax(residual_df - 1, 1);
        double weight = leverage ? since - leverage[at] : (double)since * at / count;

        after += runs[at].residual;
        if (weight < 0.25)
            continue;

        double step = (after - total * since / count) / weight, se = sqrt(noise / weight);
        double min_step =
            runs[at].interpolated && runs[at + 1].interpolated ? MIN_STEP : MIN_EXTRAPOLATED_STEP;

        if (fabs(step) > fmax(min_step, MIN_Z_SCORE * se) && jump / step > 0.5 &&
            (runs[at].residual - before) / step > 0.5 &&
            (runs[at + 1].residual - before) / step > 0.5)
            return (struct level_shift){.run = at, .step = step, .se = se};
    }
    return (struct level_shift){0};
}

/* Drops the samples before the change that enough later runs repeat, by type, CPUs and size. */
static int drop_superseded(struct sx_sample *samples, int count, int first_new, bool sized)
{
    int kept = 0;

    for (int i = 0; i < count; i++) {
        int repeats = 0, last = -1;
        bool below = !sized, above = !sized;

        for (int j = first_new;
             i < first_new && j < count && !(repeats >= SUPERSEDING_RUNS && below && above); j++) {
            if (samples[j].type != samples[i].type || !same_cpus(&samples[j], &samples[i]))
                continue;
            repeats +=
                last < 0 || !samples[j].array_id || samples[j].array_id != samples[last].array_id;
            below |= samples[j].log_size < samples[i].log_size + M_LN2;
            above |= samples[j].log_size > samples[i].log_size - M_LN2;
            last = j;
        }
        if (!(repeats >= SUPERSEDING_RUNS && below && above))
            samples[kept++] = samples[i];
    }
    return kept;
}

/* Whether the last run, and most since the shift, are at the new level, so it was not transient. */
static bool has_lasted(const struct run_residual *runs, int count, int since, double step)
{
    int reverted = 0;

    for (int i = SX_MAX(count - since, 0); i < count; i++)
        reverted += runs[i].residual / step < -0.5;
    return runs[count - 1].residual / step >= -0.5 && 3 * reverted < since;
}

/* Moves the samples before a shift to the level after it, so that they still inform the effects of
 * size and type. Returns whether there was one; if not, the samples are no longer of use. */
static bool apply_change(struct sx_changepoint_fit *result, struct sx_sample *samples, int *count,
                         const struct sx_fit_prior *prior, struct run_residual *runs,
                         double *leverage)
{
    int run_count = run_residuals(result->fit, samples, *count, prior, runs);
    bool plain = true;

    for (int i = 0; i < *count; i++)
        plain &= !samples[i].array_id;
    if (plain)
        sx_fit_step_leverage(result->fit, samples, *count, leverage);

    struct level_shift change =
        find_change(runs, run_count, plain ? leverage : NULL,
                    plain ? sx_fit_residual_df(result->fit) : run_count - 1);
    int first_new = runs[change.run].first, all = *count;

    if (!change.run)
        return false;
    for (int i = 0; i < first_new; i++)
        samples[i].log_value += (float)change.step;
    *count = drop_superseded(samples, all, first_new, prior->sized);

    struct sx_fit *fit = sx_fit_create(samples, *count, prior);

    if (!fit || !has_lasted(runs, run_residuals(fit, samples, *count, prior, runs),
                            run_count - change.run, change.step)) {
        sx_fit_destroy(fit);
        return false;
    }
    sx_fit_destroy(result->fit);
    *result = (struct sx_changepoint_fit){
        fit, all - *count < first_new ? fmax(result->level_se, change.se) : 0};
    return true;
}

struct sx_changepoint_fit sx_changepoint_fit(struct sx_sample *samples, int count,
                                             const struct sx_fit_prior *prior)
{
    struct sx_changepoint_fit result = {sx_fit_create(samples, count, prior)};
    struct run_residual *runs = SX_NEW(runs, count);
    double *leverage = SX_NEW(leverage, count);

    for (int i = 0; result.fit && runs && leverage && i < MAX_CHANGES; i++)
        if (!apply_change(&result, samples, &count, prior, runs, leverage))
            break;
    free(runs);
    free(leverage);
    return result;
}
