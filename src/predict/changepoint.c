#include "predict/changepoint.h"

#include <math.h>
#include <stdlib.h>

#include "common/array.h"

enum {
    KNEES = 8,
    KNEE_SAMPLES = 48,
    LEAST_KNEE_SAMPLES = 3,
    LEAST_KNEE_TASKS = 10, /* an array soon has them, and plans should not swing until then */
    MAX_CHANGES = 4,
    SUPERSEDING_RUNS = 4
};

#define STRAIGHT_ODDS 1.0 /* the log of the prior odds of no knee against any one */
#define LEAST_STEP 0.15
#define LEAST_UNFAMILIAR_STEP 0.8 /* less may be due to the new type or size */
#define SIGNIFICANT 4.5           /* standard errors */
#define STEP_NOISE_PRIOR 0.1

/* A plain job, or the tasks of an array that ended one after the other. */
struct run {
    int first, count;
    double residual;
    bool familiar; /* the kind had run on its type before, with such a size */
};

/* From one run on, the values are higher by step. */
struct change {
    int run;
    double step, doubt;
};

static double likeliest_knee(const struct sx_sample *samples, int count,
                             const struct sx_fit_prior *setting)
{
    struct sx_sample few[KNEE_SAMPLES];
    int taken = SX_MIN(count, KNEE_SAMPLES);
    double low = INFINITY, high = -INFINITY, knee = NAN;

    for (int i = 0; setting->sized && i < taken; i++) {
        few[i] = samples[(long)i * (count - 1) / SX_MAX(taken - 1, 1)];
        few[i].run = 0;
        low = fmin(low, few[i].log_size);
        high = fmax(high, few[i].log_size);
    }
    if (taken < (samples[0].run ? LEAST_KNEE_TASKS : LEAST_KNEE_SAMPLES) || !(high - low > M_LN2))
        return NAN;

    double best = sx_fit_likelihood(few, taken, setting, NAN) + STRAIGHT_ODDS;

    /* An empty input says nothing of where the others' knee is. */
    low = fmax(low, high - 12);
    for (int i = 0; i < KNEES; i++) {
        double at = low - 1 + (high - low + 4) * i / (KNEES - 1);
        double likelihood = sx_fit_likelihood(few, taken, setting, at);

        if (likelihood > best) {
            best = likelihood;
            knee = at;
        }
    }
    return knee;
}

static bool is_familiar(const struct sx_sample *samples, int at, bool sized)
{
    bool below = false, above = false;

    for (int i = at - 1; i >= 0 && !(below && above); i--) {
        if (samples[i].type == samples[at].type) {
            below |= !sized || samples[i].log_size < samples[at].log_size + 0.1;
            above |= !sized || samples[i].log_size > samples[at].log_size - 0.1;
        }
    }
    return below && above;
}

/* Measures each run against what the fit expects of a new one. Returns their number. */
static int take_runs(const struct sx_fit *fit, const struct sx_sample *samples, int count,
                     const struct sx_fit_prior *setting, struct run *runs)
{
    int taken = 0;

    for (int i = 0; i < count; i++) {
        struct sx_sample task = samples[i];

        if (i == 0 || !task.run || task.run != samples[i - 1].run)
            runs[taken++] =
                (struct run){i, .familiar = task.run || is_familiar(samples, i, setting->sized)};

        struct run *run = &runs[taken - 1];

        task.run = task.run ? UINT32_MAX : 0;
        run->residual +=
            (task.log_value - sx_fit_predict(fit, &task, setting->types[task.type]).mean -
             run->residual) /
            ++run->count;
    }
    return taken;
}

/* The latest step that is clear, sudden, and shown by two runs in a row. Its run is 0 if there is
 * none. absorbed is NULL for arrays, where the fit has the runs' own effects. */
static struct change find_change(const struct run *runs, int count, const double *absorbed,
                                 double freedom)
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
        /* Differences between neighbours give the noise, as other steps hardly enter them. */
        double noise =
            (jumps - jump * jump / 2 + STEP_NOISE_PRIOR * STEP_NOISE_PRIOR) / fmax(freedom - 1, 1);
        double weight = absorbed ? since - absorbed[at] : (double)since * at / count;

        after += runs[at].residual;
        if (weight < 0.25)
            continue;

        double step = (after - total * since / count) / weight, error = sqrt(noise / weight);
        double least =
            runs[at].familiar && runs[at + 1].familiar ? LEAST_STEP : LEAST_UNFAMILIAR_STEP;

        if (fabs(step) > fmax(least, SIGNIFICANT * error) && jump / step > 0.5 &&
            (runs[at].residual - before) / step > 0.5 &&
            (runs[at + 1].residual - before) / step > 0.5)
            return (struct change){at, step, error};
    }
    return (struct change){0};
}

/* Drops the samples before the change that enough later runs repeat, by type and size. */
static int drop_superseded(struct sx_sample *samples, int count, int first_new, bool sized)
{
    int kept = 0;

    for (int i = 0; i < count; i++) {
        int repeats = 0, last = -1;
        bool below = !sized, above = !sized;

        for (int j = first_new;
             i < first_new && j < count && !(repeats >= SUPERSEDING_RUNS && below && above); j++) {
            if (samples[j].type != samples[i].type)
                continue;
            repeats += last < 0 || !samples[j].run || samples[j].run != samples[last].run;
            below |= samples[j].log_size < samples[i].log_size + M_LN2;
            above |= samples[j].log_size > samples[i].log_size - M_LN2;
            last = j;
        }
        if (!(repeats >= SUPERSEDING_RUNS && below && above))
            samples[kept++] = samples[i];
    }
    return kept;
}

struct sx_fit *sx_fit_with_best_knot(const struct sx_sample *samples, int count,
                                     const struct sx_fit_prior *setting)
{
    return sx_fit_create(samples, count, setting, likeliest_knee(samples, count, setting));
}

/* Whether the last run, and most since the change, are at the new level. If not, it was a passing
 * trouble. */
static bool has_lasted(const struct run *runs, int count, int since, double step)
{
    int back = 0;

    for (int i = SX_MAX(count - since, 0); i < count; i++)
        back += runs[i].residual / step < -0.5;
    return runs[count - 1].residual / step >= -0.5 && 3 * back < since;
}

/* Moves the samples before a change to the level after it, so that they still teach the effects of
 * size and type. Returns whether there was one; if not, the samples are no longer of use. */
static bool follow_change(struct sx_changepoint_fit *study, struct sx_sample *samples, int *count,
                          const struct sx_fit_prior *setting, struct run *runs, double *absorbed)
{
    int run_count = take_runs(study->fit, samples, *count, setting, runs);
    bool plain = true;

    for (int i = 0; i < *count; i++)
        plain &= !samples[i].run;
    if (plain)
        sx_fit_step_leverage(study->fit, samples, *count, absorbed);

    struct change change = find_change(runs, run_count, plain ? absorbed : NULL,
                                       plain ? sx_fit_residual_df(study->fit) : run_count - 1);
    int first_new = runs[change.run].first, all = *count;

    if (!change.run)
        return false;
    for (int i = 0; i < first_new; i++)
        samples[i].log_value += (float)change.step;
    *count = drop_superseded(samples, all, first_new, setting->sized);

    struct sx_fit *fit = sx_fit_with_best_knot(samples, *count, setting);

    if (!fit || !has_lasted(runs, take_runs(fit, samples, *count, setting, runs),
                            run_count - change.run, change.step)) {
        sx_fit_destroy(fit);
        return false;
    }
    sx_fit_destroy(study->fit);
    *study = (struct sx_changepoint_fit){
        fit, all - *count < first_new ? fmax(study->doubt, change.doubt) : 0};
    return true;
}

struct sx_changepoint_fit sx_changepoint_fit(struct sx_sample *samples, int count,
                                             const struct sx_fit_prior *setting)
{
    struct sx_changepoint_fit study = {sx_fit_with_best_knot(samples, count, setting)};
    struct run *runs = SX_NEW(runs, count);
    double *absorbed = SX_NEW(absorbed, count);

    for (int i = 0; study.fit && runs && absorbed && i < MAX_CHANGES; i++)
        if (!follow_change(&study, samples, &count, setting, runs, absorbed))
            break;
    free(runs);
    free(absorbed);
    return study;
}
