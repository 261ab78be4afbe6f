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
    const struct sx_bo_node_spec *spec = &problem->specs[config.type];

    return spec->price_per_hour * sx_feature_space_nodes(spec, config) * runtime_s / 3600;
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

static int next_candidate(const struct sx_bo_problem *problem,
                          const struct sx_bo_posterior *posteriors)
{
    int next = -1;

    for (int c = 0; c < problem->candidate_count; c++)
        if (!posteriors[c].tried &&
            (next < 0 || posteriors[c].priority > posteriors[next].priority))
            next = c;
    return next;
}

int sx_bo_suggest(const struct sx_bo_problem *problem, struct sx_bo_suggestion *suggestion,
                  struct sx_bo_posterior *posteriors, struct sx_error *err)
{
    struct sx_feature_space space = {0};
    int rc = sx_feature_space_init(&space, problem, err);

    /* Each candidate has one random key for a seed, so that successive calls follow one
     * permutation. */
    for (int c = 0; rc == 0 && c < problem->candidate_count; c++)
        posteriors[c] = (struct sx_bo_posterior){
            .tried = space.points[c].tried,
            .runtime_s = NAN,
            .cost = NAN,
            .log_sd = NAN,
            .feasibility = NAN,
            .priority = (double)sx_random_stream(problem->seed, (uint64_t)c),
            .improvement = NAN};
    if (rc == 0 && problem->method == SX_BO_AUTO)
        rc = sx_gp_mixture_rate(&space, posteriors, err);
    else if (rc == 0 && problem->method != SX_BO_RANDOM)
        rc = sx_rpch_cherrypick_rate(&space, posteriors, err);
    if (rc == 0)
        *suggestion = (struct sx_bo_suggestion){.next = next_candidate(problem, posteriors),
                                                .best = best_observation(problem, &space)};
    sx_feature_space_clear(&space);
    return rc;
}
