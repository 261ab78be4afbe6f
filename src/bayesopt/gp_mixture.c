#include "bayesopt/gp_mixture.h"

#include <stdlib.h>

#include "bayesopt/gp.h"
#include "bayesopt/prior_mean.h"
#include "common/array.h"
#include "common/error.h"

/* The workload's log time is a mixture of Gaussian processes that share a kernel. Each has a theory
 * as its mean: the shape of one peer or the common one, with or without a memory cliff and a serial
 * share. The runs so far weigh the theories, and the next run has the greatest expected improvement
 * over them all. */

/* Of the common shape, and of a serial share, for each peer. */
#define COMMON_ODDS 0.3
#define SERIAL_ODDS 0.25

/* The share of workloads' differences that many peers account for. */
#define SHARED 0.6

/* With few runs to spend, a narrow doubt is worth less than it would be in a long search; and until
 * one has met the deadline, a miss is worth risking for what it shows. */
#define GREED 0.7
#define BOLDNESS 0.25

#define CLIFF_CHANCE 0.15
#define CLIFF_WIDTH 0.1 /* in log memory */
#define LEVEL_DOUBT 3.0
#define RUN_NOISE 0.05

enum {
    CLIFF_PLACES = 12,
    MOST_WORK = 200000 /* theories times candidates */
};

static const double cliff_heights[] = {0.5, 1.1, 1.9};
static const double serial_shares[] = {0.4, 0.7, 0.9, 0.99};

struct theory {
    const double *shape;
    double edge, height; /* with less log memory than edge, log time is higher by height */
    double weight;
    double serial;  /* the share of a middling cluster's time that no cluster shortens */
    double *misfit; /* whitened */
};

struct learner {
    const struct sx_feature_space *terrain;
    struct sx_prior_mean shapes;
    struct sx_gp gp;
    int *spots, count; /* the readings */
    double *times, *variances, *row;
    double level;
    struct theory *theories;
    int theory_count;
    double *misfits;
};

/* What the peers have shown leaves less to differ in. */
static double kernel(const struct learner *learner, int a, int b)
{
    const struct sx_bo_point *spots = learner->terrain->spots;

    return LEVEL_DOUBT * LEVEL_DOUBT +
           (1 - SHARED * learner->shapes.trust) * sx_prior_mean_kernel(&spots[a], &spots[b]);
}

static double covariance(const void *context, int i, int j)
{
    const struct learner *learner = context;

    return kernel(learner, learner->spots[i], learner->spots[j]) +
           (i == j ? learner->variances[i] : 0);
}

static double expected(const struct learner *learner, const struct theory *theory, int spot)
{
    double room = learner->terrain->spots[spot].trait[SX_BO_TOTAL_MEMORY] - theory->edge;
    double over = fmin(fmax(0.5 - room / (4 * CLIFF_WIDTH), 0), 1);

    double shape = theory->shape[spot];

    if (theory->serial > 0)
        shape = log(theory->serial + (1 - theory->serial) * exp(shape));
    return learner->level + shape + theory->height * over;
}

static void add_theories(struct learner *learner, const double *shape, double serial, double weight)
{
    const struct sx_feature_space *terrain = learner->terrain;
    double low = INFINITY, high = -INFINITY;

    for (int c = 0; c < terrain->quest->candidate_count; c++) {
        low = fmin(low, terrain->spots[c].trait[SX_BO_TOTAL_MEMORY]);
        high = fmax(high, terrain->spots[c].trait[SX_BO_TOTAL_MEMORY]);
    }
    learner->theories[learner->theory_count++] =
        (struct theory){shape, .serial = serial, .weight = weight * (1 - CLIFF_CHANCE)};
    for (int p = 0; p < CLIFF_PLACES; p++)
        for (int h = 0; h < SX_COUNT(cliff_heights); h++)
            learner->theories[learner->theory_count++] = (struct theory){
                shape, low + (high - low) * (p + 0.5) / CLIFF_PLACES, cliff_heights[h],
                weight * CLIFF_CHANCE / CLIFF_PLACES / SX_COUNT(cliff_heights), serial};
}

static int heaviest_first(const void *left, const void *right)
{
    const struct theory *a = left, *b = right;

    return a->weight != b->weight ? (a->weight < b->weight) - (a->weight > b->weight)
                                  : (a->misfit > b->misfit) - (a->misfit < b->misfit);
}

/* The likelihood has Student's tails, so that one odd run does not settle the matter. */
static void weigh_theories(struct learner *learner)
{
    const struct sx_feature_space *terrain = learner->terrain;
    const double freedom = 6;
    int count = learner->count;
    double total = 0, most = -INFINITY;

    add_theories(learner, learner->shapes.common, 0, 1 + COMMON_ODDS * terrain->peer_count);
    for (int s = 0; s < SX_COUNT(serial_shares); s++)
        add_theories(learner, learner->shapes.common, serial_shares[s],
                     SERIAL_ODDS * (1 + terrain->peer_count) / SX_COUNT(serial_shares));
    /* The same workload on another input is the likeliest to be alike. */
    for (int p = 0; p < terrain->peer_count; p++)
        add_theories(learner, &learner->shapes.peers[p * terrain->spot_count], 0,
                     terrain->peers[p].workload == terrain->own.workload ? 5 : 1);
    for (int t = 0; t < learner->theory_count; t++) {
        struct theory *theory = &learner->theories[t];

        theory->misfit = &learner->misfits[t * count];
        for (int i = 0; i < count; i++)
            theory->misfit[i] = learner->times[i] - expected(learner, theory, learner->spots[i]);
    }
    sx_gp_whiten(&learner->gp, learner->misfits, learner->theory_count);
    for (struct theory *t = learner->theories; t < learner->theories + learner->theory_count; t++) {
        double square = sx_gp_dot(t->misfit, t->misfit, count);

        t->weight = log(t->weight) - (freedom + count) / 2 * log1p(square / freedom);
        most = fmax(most, t->weight);
    }
    sx_array_sort(learner->theories, learner->theory_count, sizeof(struct theory), heaviest_first);
    learner->theory_count =
        SX_MIN(learner->theory_count, MOST_WORK / terrain->quest->candidate_count);
    for (int t = 0; t < learner->theory_count; t++)
        total += learner->theories[t].weight = exp(learner->theories[t].weight - most);
    for (int t = 0; t < learner->theory_count; t++)
        learner->theories[t].weight /= total;
}

/* A run that failed early most often lacked memory. So will those with no more of it, in all and
 * for each CPU; with more, or with a success that had less, the doubt fades. */
static double survival(const struct learner *learner, int spot)
{
    const struct sx_feature_space *terrain = learner->terrain;
    const double *own = terrain->spots[spot].trait;
    double chance = 1, evidence = 0;

    for (int i = 0; i < terrain->own.count; i++) {
        const struct sx_bo_measurement *seen = &terrain->own.sightings[i];
        const double *other = terrain->spots[seen->spot].trait;
        double memory = own[SX_BO_TOTAL_MEMORY] - other[SX_BO_TOTAL_MEMORY];
        double ratio = own[SX_BO_MEMORY_PER_CPU] - other[SX_BO_MEMORY_PER_CPU];

        if (seen->completed)
            evidence += memory > -0.1 && ratio > -0.1;
        else
            chance *= 1 - 0.7 * exp(-fmax(memory, 0) - 2 * fmax(ratio, 0));
    }
    return pow(chance, 1 / (1 + evidence));
}

/* Fills in the prospect, and returns the expected improvement on the best log cost. */
static double foresee(struct learner *learner, int spot, double best,
                      struct sx_bo_posterior *prospect)
{
    const struct sx_bo_problem *quest = learner->terrain->quest;
    double price = learner->terrain->spots[spot].log_price;
    double limit = log(fmin(quest->deadline_s, INFINITY)), sum = 0, squares = 0, chance = 0,
           gain = 0;
    int count = learner->count;

    for (int i = 0; i < count; i++)
        learner->row[i] = kernel(learner, spot, learner->spots[i]);
    sx_gp_whiten(&learner->gp, learner->row, 1);

    /* Before any run, the level's doubt would drown the differences between candidates. */
    double known = count ? sx_gp_dot(learner->row, learner->row, count) : LEVEL_DOUBT * LEVEL_DOUBT;
    double deviation = sqrt(fmax(kernel(learner, spot, spot) - known, 0) + RUN_NOISE * RUN_NOISE);

    for (int t = 0; t < learner->theory_count; t++) {
        const struct theory *theory = &learner->theories[t];
        double mean =
            expected(learner, theory, spot) + sx_gp_dot(learner->row, theory->misfit, count);

        sum += theory->weight * mean;
        squares += theory->weight * mean * mean;
        chance += theory->weight * sx_gp_chance(mean, deviation, limit);
        if (!isnan(best))
            gain +=
                theory->weight * sx_gp_improvement(mean, GREED * deviation, best - price, limit);
    }
    prospect->chance = chance * survival(learner, spot);
    prospect->runtime = exp(sum);
    prospect->cost = sx_bo_cost(quest, quest->candidates[spot], exp(sum));
    prospect->doubt = sqrt(fmax(squares - sum * sum, 0) + deviation * deviation);
    /* With no run within the deadline yet, cost is weighed against the chance of one. */
    return isnan(best) ? BOLDNESS * log(prospect->chance + 1e-300) - sum - price
                       : gain * survival(learner, spot);
}

static void read_own(struct learner *learner)
{
    const struct sx_feature_space *terrain = learner->terrain;

    for (int i = 0; i < terrain->own.count; i++)
        if (sx_prior_mean_response(&terrain->own, i, terrain->quest->deadline_s,
                                   &learner->times[learner->count],
                                   &learner->variances[learner->count]))
            learner->spots[learner->count++] = terrain->own.sightings[i].spot;
    /* Until a run tells, a deadline is taken to be one that a middling cluster can meet. */
    learner->level =
        learner->count ? learner->times[0] : log(fmin(terrain->quest->deadline_s, 1e9));
}

static void choose(struct learner *learner, struct sx_bo_suggestion *choice,
                   struct sx_bo_posterior *prospects)
{
    const struct sx_feature_space *terrain = learner->terrain;
    double best = NAN, most = -INFINITY;

    for (int i = 0; i < terrain->own.count; i++) {
        const struct sx_bo_measurement *seen = &terrain->own.sightings[i];

        if (seen->completed && !(seen->log_time > log(terrain->quest->deadline_s)))
            best = fmin(best, seen->log_time + terrain->spots[seen->spot].log_price);
    }
    for (int c = 0; c < terrain->quest->candidate_count; c++) {
        struct sx_bo_posterior prospect = prospects[c];
        double merit = foresee(learner, c, best, &prospect);

        if (learner->count)
            prospects[c] = prospect;
        if (!prospect.tried && merit > most) {
            most = merit;
            choice->next = c;
        }
    }
}

int sx_gp_mixture_suggest(const struct sx_feature_space *terrain, struct sx_bo_suggestion *choice,
                          struct sx_bo_posterior *prospects, struct sx_error *err)
{
    struct learner learner = {terrain};
    size_t theories = (terrain->peer_count + 1 + SX_COUNT(serial_shares)) *
                      (1 + CLIFF_PLACES * SX_COUNT(cliff_heights));
    int count = terrain->own.count, rc = -1;

    if (!SX_NEW(learner.spots, count) || !SX_NEW(learner.times, 3 * count) ||
        !SX_NEW(learner.theories, theories) || !SX_NEW(learner.misfits, theories * count)) {
        rc = sx_fail_memory(err);
        goto done;
    }
    learner.variances = learner.times + count;
    learner.row = learner.variances + count;
    read_own(&learner);
    if (sx_prior_mean_fit(&learner.shapes, terrain, err) < 0 ||
        sx_gp_fit(&learner.gp, learner.count, covariance, &learner, err) < 0)
        goto done;
    weigh_theories(&learner);
    choose(&learner, choice, prospects);
    rc = 0;
done:
    sx_prior_mean_clear(&learner.shapes);
    sx_gp_clear(&learner.gp);
    free(learner.spots);
    free(learner.times);
    free(learner.theories);
    free(learner.misfits);
    return rc;
}
