#include "bayesopt/bayesopt.h"

#include <math.h>

#include "bayesopt/gp_mixture.h"
#include "bayesopt/rpch_cherrypick.h"
#include "common/error.h"
#include "common/random.h"

const char *const sx_bo_method_names[] = {"auto", "rp-ch", "cherrypick", "random", NULL};

double sx_bo_cost(const struct sx_bo_problem *quest, struct sx_bo_config setup, double runtime)
{
    return quest->offers[setup.type].price_per_hour * setup.nodes * runtime / 3600;
}

/* Of two that cost the same, as free nodes do, the faster. */
static int best_trial(const struct sx_bo_problem *quest, const struct sx_feature_space *terrain)
{
    double least = INFINITY;
    int best = -1;

    for (int i = 0; i < quest->trial_count; i++) {
        const struct sx_bo_observation *trial = &quest->trials[i];
        double cost = sx_bo_cost(quest, trial->setup, trial->runtime);

        if (!sx_feature_space_is_target(terrain, trial) || !trial->completed ||
            trial->runtime > quest->deadline_s)
            continue;
        if (cost < least ||
            (best >= 0 && cost == least && trial->runtime < quest->trials[best].runtime)) {
            least = cost;
            best = i;
        }
    }
    return best;
}

/* Each candidate draws once for a seed, so that successive calls follow one shuffle. */
static int draw(const struct sx_bo_problem *quest, const struct sx_bo_posterior *prospects)
{
    uint64_t most = 0;
    int next = -1;

    for (int c = 0; c < quest->candidate_count; c++) {
        uint64_t lot = sx_random_stream(quest->seed, (uint64_t)c);

        if (!prospects[c].tried && lot >= most) {
            most = lot;
            next = c;
        }
    }
    return next;
}

int sx_bo_suggest(const struct sx_bo_problem *quest, struct sx_bo_suggestion *choice,
                  struct sx_bo_posterior *prospects, struct sx_error *err)
{
    struct sx_feature_space terrain = {0};
    int rc = sx_feature_space_init(&terrain, quest, err);

    if (rc == 0) {
        for (int c = 0; c < quest->candidate_count; c++)
            prospects[c] = (struct sx_bo_posterior){terrain.spots[c].tried, NAN, NAN, NAN, NAN};
        choice->best = best_trial(quest, &terrain);
        choice->next = draw(quest, prospects);
        if (quest->method == SX_BO_AUTO)
            rc = sx_gp_mixture_suggest(&terrain, choice, prospects, err);
        else if (quest->method != SX_BO_RANDOM && choice->next >= 0)
            rc = sx_rpch_cherrypick_suggest(&terrain, choice, err);
    }
    sx_feature_space_clear(&terrain);
    return rc;
}
