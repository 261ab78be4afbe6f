#include "classify/nearest.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "common/array.h"
#include "common/error.h"

#define MOST_PAIRS 1e8

/* So few runs show their programs as much as their type: all types' ranks then count for half. */
#define FEW_RUNS 4.0

#define LCSS_NEAR 0.15F /* in ranks */

/* A point has the channels that every source has, and then the run's length. */
enum {
    LENGTH = SX_CHANNEL_NET + 1,
    WIDTH
};

struct portrait {
    float points[SX_CURVE_POINTS][WIDTH];
    int type;
    bool counts; /* towards the scales: a run that is in both files does so once */
};

struct reading {
    float value;
    int run, slice;
};

/* Readings, as a sweep passes them in order. */
struct tally {
    double total, below, level;
};

static double rank(const struct tally *tally)
{
    return (tally->below + tally->level / 2) / fmax(tally->total, 1);
}

static void pass_level(struct tally *tally)
{
    tally->below += tally->level;
    tally->level = 0;
}

/* Traffic and I/O wait come in bursts, whose peaks would otherwise rule a slice's mean. */
static double weigh_time(const struct sx_curves *curves, int point, int channel, double *figure)
{
    double value = curves->points[point].value[channel];

    *figure = channel == SX_CHANNEL_IOWAIT ? sqrt(value)
              : channel >= SX_CHANNEL_DISK ? log1p(value)
                                           : value;
    return sx_curves_duration(curves, point);
}

static int draw(struct portrait *portrait, const struct sx_curves *run, struct sx_strtab *types)
{
    double means[SX_CURVE_POINTS];
    double length =
        run->points[run->count - 1].t - run->points[0].t + sx_curves_duration(run, run->count - 1);

    portrait->type = sx_strtab_add(types, run->type);
    for (int c = 0; c < WIDTH; c++) {
        if (c < LENGTH)
            sx_curves_resample(run, weigh_time, c, means);
        for (int s = 0; s < SX_CURVE_POINTS; s++)
            portrait->points[s][c] = (float)(c < LENGTH ? means[s] : length);
    }
    return portrait->type;
}

static int by_value(const void *left, const void *right)
{
    const struct reading *a = left, *b = right;

    return (a->value > b->value) - (a->value < b->value);
}

/* Turns one coordinate into its rank, from 0 to 1, among the readings on the run's type. What is
 * unknown is middling. The last two arguments are scratch space. */
static void scale(struct portrait *all, int count, int c, struct reading *readings,
                  struct tally *types)
{
    size_t n = 0;
    struct tally pooled = {0};

    memset(types, 0, count * sizeof(*types));
    for (int i = 0; i < count; i++) {
        for (int s = 0; s < SX_CURVE_POINTS; s++) {
            if (!isnan(all[i].points[s][c])) {
                readings[n++] = (struct reading){all[i].points[s][c], i, s};
                types[all[i].type].total += all[i].counts;
                pooled.total += all[i].counts;
            }
            all[i].points[s][c] = 0.5F;
        }
    }
    sx_array_sort(readings, n, sizeof(*readings), by_value);
    for (size_t first = 0, end = 0; first < n; first = end) {
        for (; end < n && readings[end].value == readings[first].value; end++) {
            types[all[readings[end].run].type].level += all[readings[end].run].counts;
            pooled.level += all[readings[end].run].counts;
        }
        for (size_t i = first; i < end; i++) {
            struct portrait *run = &all[readings[i].run];
            const struct tally *type = &types[run->type];
            double trust = 1 / (1 + pow(FEW_RUNS * SX_CURVE_POINTS / type->total, 2));

            run->points[readings[i].slice][c] =
                (float)(trust * rank(type) + (1 - trust) * rank(&pooled));
        }
        for (size_t i = first; i < end; i++)
            pass_level(&types[all[readings[i].run].type]);
        pass_level(&pooled);
    }
}

static struct sx_nearest nearest(const struct portrait *run, const struct portrait *library,
                                 int count, struct sx_nearest_opts how)
{
    static const float weights[WIDTH] = {[0 ... WIDTH - 1] = 1.0F / WIDTH};
    const struct sx_metric_opts ruler = {how.metric, WIDTH, weights, LCSS_NEAR};
    float least = INFINITY;
    int best = -1;

    for (int i = 0; i < count; i++) {
        if (how.other_type && library[i].type == run->type)
            continue;

        float distance = sx_distance(&ruler, run->points[0], library[i].points[0], least);

        if (distance < least) {
            least = distance;
            best = i;
        }
    }
    return (struct sx_nearest){best, best < 0 ? NAN : least};
}

int sx_nearest_find(const struct sx_curve_set *runs, const struct sx_curve_set *library,
                    struct sx_nearest_opts how, struct sx_nearest *found, struct sx_error *err)
{
    int count = library->count + runs->count, rc = 0;
    struct portrait *all = NULL;
    struct reading *readings = NULL;
    struct tally *tallies = NULL;
    struct sx_strtab types = {.any_case = true};

    if ((double)runs->count * library->count > MOST_PAIRS)
        return sx_fail(err, E2BIG,
                       "%d runs and a library of %d are more pairs than the limit of %.0f",
                       runs->count, library->count, MOST_PAIRS);
    if (!SX_NEW(all, count) || !SX_NEW(readings, (size_t)count * SX_CURVE_POINTS) ||
        !SX_NEW(tallies, count))
        rc = -1;
    for (int i = 0; rc >= 0 && i < count; i++) {
        bool known = i < library->count;
        const struct sx_curves *run = known ? &library->runs[i] : &runs->runs[i - library->count];
        int twin = known ? -1 : sx_strtab_find(&library->names, run->run);

        rc = draw(&all[i], run, &types);
        all[i].counts = twin < 0 || all[twin].type != all[i].type;
    }
    if (rc >= 0) {
        for (int c = 0; library->count && c < WIDTH; c++)
            scale(all, count, c, readings, tallies);
#pragma omp parallel for schedule(dynamic, 8)
        for (int i = 0; i < runs->count; i++)
            found[i] = nearest(&all[library->count + i], all, library->count, how);
    }
    sx_strtab_clear(&types);
    free(tallies);
    free(readings);
    free(all);
    return rc < 0 ? sx_fail_memory(err) : 0;
}
