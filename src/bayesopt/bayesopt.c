#include "bayesopt/bayesopt.h"

#include <math.h>
#include <stddef.h>

#include "bayesopt/gp_mixture.h"
#include "bayesopt/rpch_cherrypick.h"
#include "common/error.h"
#include "common/random.h"

const char *const sx_bo_method_names[] = {"auto", "rp-ch", "cherrypick", "random", NULL};

double sx_bo_cost(const struct sx_bo_problem *problem, struct sx_bo_config config, double runtime_s)
{
    return problem->specs[config.type].price_per_hour * config.nodes * runtime_s / 3600;
}

/* Of two that cost the same, as free nodes do, the faster. */
static int best_observation(const struct sx_bo_problem *problem,
                            const struct sx_feature_space *space)
{
    double min_cost = INFINITY;
    int best = -1;

    for (int i = 0; i < problem->observation_count; i++) {
        const struct sx_bo_observation *observation = &problem->observations[i];
        double cost = sx_bo_cost(problem, observation->config, observation->runtime_s);

        if (!sx_feature_space_is_target(space, observation) || !observation->completed ||
            observation->runtime_s > problem->deadline_s)
            continue;
        if (cost < min_cost || (best >= 0 && cost == min_cost &&
                                observation->runtime_s < problem->observations[best].runtime_s)) {
            min_cost = cost;
            best = i;
        }
    }
    return best;
}

/* Each candidate has one random key for a seed, so that successive calls follow one permutation. */
static int random_candidate(const struct sx_bo_problem *problem,
                            const struct sx_bo_posterior *posteriors)
{
    uint64_t max_key = 0;
    int next = -1;

    for (int c = 0; c < problem->candidate_count; c++) {
        uint64_t key = sx_random_stream(problem->seed, (uint64_t)c);

        if (!posteriors[c].tried && key >= max_key) {
            max_key = key;
            next = c;
        }
    }
    return next;
}

int sx_bo_suggest(const struct sx_bo_problem *problem, struct sx_bo_suggestion *suggestion,
                  struct sx_bo_posterior *posteriors, struct sx_error *err)
{
    struct sx_feature_space space = {0};
    int rc = sx_feature_space_init(&space, problem, err);

    if (rc == 0) {
        for (int c = 0; c < problem->candidate_count; c++)
            posteriors[c] = (struct sx_bo_posterior){
                .tried = space.points[c].tried, .runtime_s = NAN, .cost = NAN, .feasibility = NAN};
        suggestion->best = best_observation(problem, &space);
        suggestion->next = random_candidate(problem, posteriors);
        if (problem->method == SX_BO_AUTO)
            rc = sx_gp_mixture_suggest(&space, suggestion, posteriors, err);
        else if (problem->method != SX_BO_RANDOM && suggestion->next >= 0)
            rc = sx_rpch_cherrypick_suggest(&space, suggestion, err);
    }
    sx_feature_space_clear(&space);
    return rc;
}
