#include "classify/nearest.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "common/array.h"
#include "common/error.h"
#include "common/strtab.h"

#define MAX_PAIRS 1e8

/* Ranks within a type are shrunk towards the ranks over all types: by half, at this many runs. */
#define SHRINKAGE_RUNS 4.0

#define LCSS_EPSILON 0.15F /* in ranks */

/* A point has the channels that every source has, and then the run's length. */
enum {
    LENGTH = SX_CHANNEL_NET + 1,
    WIDTH
};

struct resampled_run {
    float points[SX_CURVE_POINTS][WIDTH];
    int type;
    bool is_distinct; /* false for the second copy of a run that is in both files */
};

struct ranked_value {
    float value;
    int run, slice;
};

/* Counts of values, as a sweep passes them in order. */
struct rank_counts {
    double total, below, tied;
};

static double mid_rank(const struct rank_counts *counts)
{
    return (counts->below + counts->tied / 2) / fmax(counts->total, 1);
}

static void end_tie(struct rank_counts *counts)
{
    counts->below += counts->tied;
    counts->tied = 0;
}

/* Traffic and I/O wait come in bursts, which would dominate a mean without a concave transform. */
static double weigh_time(const struct sx_curves *curves, int point, int channel,
                         double *transformed)
{
    double value = curves->points[point].value[channel];

    *transformed = channel == SX_CHANNEL_IOWAIT ? sqrt(value)
                   : channel >= SX_CHANNEL_DISK ? log1p(value)
                                                : value;
    return sx_curves_duration(curves, point);
}

static int resample(struct resampled_run *resampled, const struct sx_curves *run,
                    struct sx_strtab *types)
{
    double means[SX_CURVE_POINTS];
    double length =
        run->points[run->count - 1].t - run->points[0].t + sx_curves_duration(run, run->count - 1);

    resampled->type = sx_strtab_add(types, run->type);
    for (int c = 0; c < WIDTH; c++) {
        if (c < LENGTH)
            sx_curves_resample(run, weigh_time, c, means);
        for (int s = 0; s < SX_CURVE_POINTS; s++)
            resampled->points[s][c] = (float)(c < LENGTH ? means[s] : length);
    }
    return resampled->type;
}

static int by_value(const void *left, const void *right)
{
    const struct ranked_value *a = left, *b = right;

    return (a->value > b->value) - (a->value < b->value);
}

/* Replaces coordinate c by its mid-rank, from 0 to 1, among the values on the run's type. An
 * unknown value gets 0.5. The last two arguments are scratch space. */
static void rank_normalise(struct resampled_run *all, int count, int c, struct ranked_value *values,
                           struct rank_counts *types)
{
    size_t n = 0;
    struct rank_counts pooled = {0};

    memset(types, 0, count * sizeof(*types));
    for (int i = 0; i < count; i++) {
        for (int s = 0; s < SX_CURVE_POINTS; s++) {
            if (!isnan(all[i].points[s][c])) {
                values[n++] =
                    (struct ranked_value){.value = all[i].points[s][c], .run = i, .slice = s};
                types[all[i].type].total += all[i].is_distinct;
                pooled.total += all[i].is_distinct;
            }
            all[i].points[s][c] = 0.5F;
        }
    }
    sx_array_sort(values, n, sizeof(*values), by_value);
    for (size_t first = 0, end = 0; first < n; first = end) {
        for (; end < n && values[end].value == values[first].value; end++) {
            types[all[values[end].run].type].tied += all[values[end].run].is_distinct;
            pooled.tied += all[values[end].run].is_distinct;
        }
        for (size_t i = first; i < end; i++) {
            struct resampled_run *run = &all[values[i].run];
            const struct rank_counts *type = &types[run->type];
            double weight = 1 / (1 + pow(SHRINKAGE_RUNS * SX_CURVE_POINTS / type->total, 2));

            run->points[values[i].slice][c] =
                (float)(weight * mid_rank(type) + (1 - weight) * mid_rank(&pooled));
        }
        for (size_t i = first; i < end; i++)
            end_tie(&types[all[values[i].run].type]);
        end_tie(&pooled);
    }
}

static struct sx_nearest nearest(const struct resampled_run *run,
                                 const struct resampled_run *library, int count,
                                 struct sx_nearest_opts opts)
{
    static const float weights[WIDTH] = {[0 ... WIDTH - 1] = 1.0F / WIDTH};
    const struct sx_metric_opts metric = {
        .metric = opts.metric, .width = WIDTH, .weights = weights, .epsilon = LCSS_EPSILON};
    float min_distance = INFINITY;
    int best = -1;

    for (int i = 0; i < count; i++) {
        if (opts.other_type && library[i].type == run->type)
            continue;

        float distance = sx_distance(&metric, run->points[0], library[i].points[0], min_distance);

        if (distance < min_distance) {
            min_distance = distance;
            best = i;
        }
    }
    return (struct sx_nearest){best, best < 0 ? NAN : min_distance};
}

int sx_nearest_find(const struct sx_curves *runs, int run_count, const struct sx_curves *library,
                    int library_count, struct sx_nearest_opts opts, struct sx_nearest *found,
                    struct sx_error *err)
{
    int count = library_count + run_count, rc = 0;
    struct resampled_run *all = NULL;
    struct ranked_value *values = NULL;
    struct rank_counts *counts = NULL;
    struct sx_strtab types = {.any_case = true}, names = {0};

    if ((double)run_count * library_count > MAX_PAIRS)
        return sx_fail(err, E2BIG,
                       "%d runs and a library of %d are more pairs than the limit of %.0f",
                       run_count, library_count, MAX_PAIRS);
    if (!SX_NEW(all, count) || !SX_NEW(values, (size_t)count * SX_CURVE_POINTS) ||
        !SX_NEW(counts, count))
        rc = -1;
    for (int i = 0; rc >= 0 && i < count; i++) {
        bool known = i < library_count;
        const struct sx_curves *run = known ? &library[i] : &runs[i - library_count];
        int duplicate = known ? -1 : sx_strtab_find(&names, run->run);

        rc = known && sx_strtab_add(&names, run->run) < 0 ? -1 : resample(&all[i], run, &types);
        all[i].is_distinct = duplicate < 0 || all[duplicate].type != all[i].type;
    }
    if (rc >= 0) {
        for (int c = 0; library_count && c < WIDTH; c++)
            rank_normalise(all, count, c, values, counts);
/* The daemon asks about one run, and starts no threads for that. */
#pragma omp parallel for schedule(dynamic, 8) if (run_count > 1)
        for (int i = 0; i < run_count; i++)
            found[i] = nearest(&all[library_count + i], all, library_count, opts);
    }
    sx_strtab_clear(&types);
    sx_strtab_clear(&names);
    free(counts);
    free(values);
    free(all);
    return rc < 0 ? sx_fail_memory(err) : 0;
}
