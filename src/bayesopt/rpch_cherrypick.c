#include "bayesopt/rpch_cherrypick.h"

#include <stdlib.h>

#include "bayesopt/gp.h"
#include "bayesopt/rpch_rule.h"
#include "common/array.h"
#include "common/error.h"
#include "common/random.h"

#define NOISE 0.02 /* as a share of the variance */

/* Traits outside the class's group count this much, so those in it move together. */
#define ASIDE 0.25

enum {
    OPENING_RUNS = 3
};

static const unsigned groups[] = {
    [SX_JOB_CLASS_UNKNOWN] = ~0U,
    [SX_JOB_CLASS_CPU] = 1 << SX_BO_TOTAL_CPUS | 1 << SX_BO_CPU_SPEED | 1 << SX_BO_TOTAL_MEMORY |
                         1 << SX_BO_MEMORY_PER_CPU,
    [SX_JOB_CLASS_IO] = 1 << SX_BO_DISK_SPEED | 1 << SX_BO_NET_SPEED | 1 << SX_BO_DISK_SIZE,
    [SX_JOB_CLASS_MIXED] = 1 << SX_BO_MEMORY_PER_CPU | 1 << SX_BO_TOTAL_MEMORY,
};

/* A Gaussian process of the standardised log cost. */
struct search {
    const struct sx_feature_space *terrain;
    double weight[SX_BO_FEATURES]; /* brings each trait's range to 1 */
    double length;
    double mean, scale;
    struct sx_gp gp;
    double *costs, *whitened, *row, *rates;
};

static double square_gap(const struct search *search, int a, int b)
{
    const double *x = search->terrain->spots[a].trait, *y = search->terrain->spots[b].trait;
    double sum = 0;

    for (int t = 0; t < SX_BO_FEATURES; t++)
        sum += pow(search->weight[t] * (x[t] - y[t]), 2);
    return sum;
}

static double kernel(const struct search *search, int a, int b)
{
    return sx_gp_matern(square_gap(search, a, b) / (search->length * search->length));
}

static double covariance(const void *context, int i, int j)
{
    const struct search *search = context;
    const struct sx_bo_measurement *seen = search->terrain->own.sightings;

    return kernel(search, seen[i].spot, seen[j].spot) + NOISE * (i == j);
}

static void trait_range(const struct sx_feature_space *terrain, int trait, double *low,
                        double *high)
{
    *low = INFINITY;
    *high = -INFINITY;
    for (int c = 0; c < terrain->quest->candidate_count; c++) {
        *low = fmin(*low, terrain->spots[c].trait[trait]);
        *high = fmax(*high, terrain->spots[c].trait[trait]);
    }
}

static void weigh_traits(struct search *search)
{
    const struct sx_bo_problem *quest = search->terrain->quest;
    unsigned group = groups[quest->method == SX_BO_RP_CH ? quest->class : SX_JOB_CLASS_UNKNOWN];
    double low, high;

    for (int t = 0; t < SX_BO_FEATURES; t++) {
        trait_range(search->terrain, t, &low, &high);
        search->weight[t] = high - low > 1e-9 ? (group >> t & 1 ? 1 : ASIDE) / (high - low) : 0;
    }
}

/* A failure counts as twice the dearest run. */
static void standardise(struct search *search)
{
    const struct sx_bo_workload *own = &search->terrain->own;
    double dearest = -INFINITY, square = 0;

    for (int i = 0; i < own->count; i++) {
        const struct sx_bo_measurement *seen = &own->sightings[i];

        search->costs[i] = seen->log_time + search->terrain->spots[seen->spot].log_price;
        dearest = fmax(dearest, search->costs[i]);
    }
    for (int i = 0; i < own->count; i++) {
        if (!own->sightings[i].completed)
            search->costs[i] = isfinite(dearest) ? dearest + M_LN2 : 0;
        search->mean += search->costs[i] / own->count;
    }
    for (int i = 0; i < own->count; i++)
        square += pow(search->costs[i] - search->mean, 2) / own->count;
    search->scale = fmax(sqrt(square), 0.05);
}

static int condition(struct search *search, double length, double *likelihood, struct sx_error *err)
{
    int count = search->terrain->own.count;

    search->length = length;
    if (sx_gp_fit(&search->gp, count, covariance, search, err) < 0)
        return -1;
    for (int i = 0; i < count; i++)
        search->whitened[i] = (search->costs[i] - search->mean) / search->scale;
    sx_gp_whiten(&search->gp, search->whitened, 1);
    *likelihood = -sx_gp_dot(search->whitened, search->whitened, count) / 2 - search->gp.log_det;
    return 0;
}

static int fit(struct search *search, struct sx_error *err)
{
    double best = 1, most = -INFINITY, likelihood;

    standardise(search);
    for (int step = -2; step <= 4; step++) {
        double length = pow(M_SQRT2, step);

        if (condition(search, length, &likelihood, err) < 0)
            return -1;
        best = likelihood > most ? length : best;
        most = fmax(most, likelihood);
    }
    return condition(search, best, &likelihood, err);
}

/* CherryPick starts at the least, median and greatest memory. RP-CH starts with what its rule rates
 * highest, and of those with the one farthest from what has run. */
static double opening_merit(const struct search *search, int c, double wanted_memory)
{
    const struct sx_feature_space *terrain = search->terrain;
    double nearest = terrain->own.count ? SX_BO_FEATURES : 0;

    if (terrain->quest->method == SX_BO_CHERRYPICK)
        return -fabs(terrain->spots[c].trait[SX_BO_TOTAL_MEMORY] - wanted_memory);
    for (int i = 0; i < terrain->own.count; i++)
        nearest = fmin(nearest, square_gap(search, c, terrain->own.sightings[i].spot));
    return search->rates[c] + 1e-3 * nearest;
}

static double merit(struct search *search, int c, double best_cost)
{
    const struct sx_feature_space *terrain = search->terrain;
    int count = terrain->own.count;

    for (int i = 0; i < count; i++)
        search->row[i] = kernel(search, c, terrain->own.sightings[i].spot);
    sx_gp_whiten(&search->gp, search->row, 1);

    double mean = search->mean + search->scale * sx_gp_dot(search->row, search->whitened, count);
    double deviation =
        search->scale * sqrt(fmax(1 - sx_gp_dot(search->row, search->row, count), 1e-6));
    double limit = log(fmin(terrain->quest->deadline_s, INFINITY)) + terrain->spots[c].log_price;
    double chance = sx_gp_chance(mean, deviation, limit);

    /* What is expected to miss the deadline comes after all else, the nearest miss first. */
    if (terrain->quest->method == SX_BO_RP_CH)
        return mean > limit ? -1e3 - (mean - limit) : search->rates[c] * deviation - mean;
    return chance *
           (isnan(best_cost) ? 1 : sx_gp_improvement(mean, deviation, best_cost, INFINITY));
}

static void choose(struct search *search, struct sx_bo_suggestion *choice)
{
    const struct sx_feature_space *terrain = search->terrain;
    const struct sx_bo_problem *quest = terrain->quest;
    double most = -INFINITY, best_cost = NAN, wanted_memory = 0;

    for (int i = 0; i < terrain->own.count; i++) {
        const struct sx_bo_measurement *seen = &terrain->own.sightings[i];

        if (seen->completed && !(seen->log_time > log(quest->deadline_s)))
            best_cost = fmin(best_cost, search->costs[i]);
    }
    if (terrain->own.count < OPENING_RUNS) {
        for (int c = 0; c < quest->candidate_count; c++)
            search->row[c] = terrain->spots[c].trait[SX_BO_TOTAL_MEMORY];
        wanted_memory = sx_array_quantile(search->row, quest->candidate_count,
                                          terrain->own.count / (OPENING_RUNS - 1.0));
    }
    for (int c = 0; c < quest->candidate_count; c++) {
        uint64_t lot = sx_random_stream(quest->seed, (uint64_t)c);
        double value = terrain->own.count < OPENING_RUNS
                           ? opening_merit(search, c, wanted_memory) + 1e-7 * sx_random_unit(&lot)
                           : merit(search, c, best_cost);

        if (!terrain->spots[c].tried && value > most) {
            most = value;
            choice->next = c;
        }
    }
}

int sx_rpch_cherrypick_suggest(const struct sx_feature_space *terrain,
                               struct sx_bo_suggestion *choice, struct sx_error *err)
{
    struct search search = {terrain};
    int count = terrain->spot_count, rc = 0;

    if (!SX_NEW(search.costs, count) || !SX_NEW(search.whitened, count) ||
        !SX_NEW(search.row, count) || !SX_NEW(search.rates, count))
        rc = sx_fail_memory(err);
    weigh_traits(&search);
    if (rc == 0 && (rc = fit(&search, err)) == 0) {
        sx_rpch_rule_rate(terrain->quest, search.rates);
        choose(&search, choice);
    }
    sx_gp_clear(&search.gp);
    free(search.costs);
    free(search.whitened);
    free(search.row);
    free(search.rates);
    return rc;
}
