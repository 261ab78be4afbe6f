#include "classify/likeness.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "common/array.h"
#include "common/error.h"
#include "common/tune.h"

#define MOST_PAIRS 1e8

/* A type's scale starts from that of all types, which counts as this many of its runs. */
#define PRIOR_RUNS 1.0

/* In standard deviations. */
#define LCSS_NEAR 0.5F

/* A point has the channels that every source has, and then the run's length. */
enum {
    LENGTH = SX_NET + 1,
    WIDTH
};

struct portrait {
    float points[SX_SLICES][WIDTH];
    int type;
    bool counts; /* towards the scales: a run that is in both files does so once */
};

/* Of one coordinate. A run has the weight 1. */
struct moments {
    double weight, sum, squares;
};

/* Traffic and I/O wait come in bursts, whose peaks would otherwise drown all else. */
static double weigh_time(const struct sx_curves *curves, int point, int channel, double *figure)
{
    double value = curves->points[point].value[channel];

    *figure = channel == SX_IOWAIT ? sqrt(value) : channel >= SX_DISK ? log1p(value) : value;
    return sx_curves_span(curves, point);
}

static int draw(struct portrait *portrait, const struct sx_curves *run, struct sx_names *types)
{
    double means[SX_SLICES];
    double length =
        run->points[run->count - 1].t - run->points[0].t + sx_curves_span(run, run->count - 1);
    char *type = strdup(run->type);

    for (char *c = type; c && *c; c++)
        *c = (char)tolower((unsigned char)*c);
    portrait->type = type ? sx_names_add(types, type) : -1;
    free(type);
    for (int c = 0; c < WIDTH; c++) {
        if (c < LENGTH)
            sx_curves_slice(run, weigh_time, c, means);
        for (int s = 0; s < SX_SLICES; s++)
            portrait->points[s][c] = (float)(c < LENGTH ? means[s] : log(length));
    }
    return portrait->type;
}

static void add(struct moments *moments, double weight, double mean, double mean_square)
{
    moments->weight += weight;
    moments->sum += weight * mean;
    moments->squares += weight * mean_square;
}

/* Turns one coordinate into standard deviations from its type's mean. What is unknown is typical.
 * by_type is scratch space. */
static void scale(struct portrait *all, int count, int c, struct moments *by_type, int type_count)
{
    struct moments pooled = {0};

    memset(by_type, 0, type_count * sizeof(*by_type));
    for (int i = 0; i < count; i++) {
        for (int s = 0; all[i].counts && s < SX_SLICES; s++) {
            double value = all[i].points[s][c];

            if (isnan(value))
                continue;
            add(&by_type[all[i].type], 1.0 / SX_SLICES, value, value * value);
            add(&pooled, 1.0 / SX_SLICES, value, value * value);
        }
    }
    for (int t = 0; t < type_count; t++) {
        /* A few runs show their programs more than their type. */
        double own = by_type[t].weight, prior = PRIOR_RUNS * (1 + 16 / fmax(own, 1));

        add(&by_type[t], prior, pooled.sum / pooled.weight, pooled.squares / pooled.weight);
    }
    for (int i = 0; i < count; i++) {
        const struct moments *type = &by_type[all[i].type];
        double mean = type->sum / type->weight;
        /* The floor keeps a channel that hardly moves from being blown up. */
        double deviation = sqrt(fmax(type->squares / type->weight - mean * mean, 0) + 0.03 * 0.03);

        for (int s = 0; s < SX_SLICES; s++) {
            double value = (all[i].points[s][c] - mean) / deviation;

            all[i].points[s][c] = isnan(value) ? 0 : (float)value;
        }
    }
}

static struct sx_likeness nearest(const struct portrait *run, const struct portrait *library,
                                  int count, struct sx_comparing how)
{
    const float weights[WIDTH] = {T("cpu",1)/WIDTH, T("io",1)/WIDTH, T("mem",1)/WIDTH, T("disk",1)/WIDTH, T("net",1)/WIDTH, T("len",1)/WIDTH};
    const struct sx_ruler ruler = {how.metric, WIDTH, weights, LCSS_NEAR};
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
    return (struct sx_likeness){best, best < 0 ? NAN : least};
}

int sx_likeness_find(const struct sx_gallery *runs, const struct sx_gallery *library,
                     struct sx_comparing how, struct sx_likeness *found, struct sx_error *err)
{
    int count = library->count + runs->count, rc = 0;
    struct portrait *all = NULL;
    struct moments *by_type = NULL;
    struct sx_names types = {0};

    if ((double)runs->count * library->count > MOST_PAIRS)
        return sx_fail(err, E2BIG, "%d runs and a library of %d are more pairs than the limit of %.0f",
                       runs->count, library->count, MOST_PAIRS);
    if (!SX_NEW(all, count) || !SX_NEW(by_type, count))
        rc = -1;
    for (int i = 0; rc >= 0 && i < count; i++) {
        bool known = i < library->count;
        const struct sx_curves *run = known ? &library->runs[i] : &runs->runs[i - library->count];
        int twin = known ? -1 : sx_names_find(&library->names, run->run);

        rc = draw(&all[i], run, &types);
        all[i].counts = twin < 0 || all[twin].type != all[i].type;
    }
    if (rc >= 0) {
        for (int c = 0; c < WIDTH; c++)
            scale(all, count, c, by_type, types.count);
#pragma omp parallel for schedule(dynamic, 8)
        for (int i = 0; i < runs->count; i++)
            found[i] = nearest(&all[library->count + i], all, library->count, how);
    }
    sx_names_clear(&types);
    free(by_type);
    free(all);
    return rc < 0 ? sx_fail_memory(err) : 0;
}
