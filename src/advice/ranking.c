#include "advice/ranking.h"

#include <limits.h>
#include <string.h>

#include "advice/gpu_advice.h"
#include "common/array.h"
#include "common/random.h"
#include "common/stats.h"

#define UNTRIED_Z 1.28         /* an untried type is judged so many errors above its median */
#define MIN_UNTRIED_LOG_SE 0.3 /* see untried_log_se() */
#define MIN_IMPROVEMENT 0.02   /* that is worth an exploration run */

enum {
    DRAWS = 2000
};

/* Candidates compare by tier, and then by value. Lower is better. */
struct objective {
    enum {
        TIER_COST,     /* it is in time, and the cheapest is wanted */
        TIER_END_TIME, /* it is in time */
        TIER_RUN_TIME, /* it is late anyway, so only speed counts */
    } tier;
    double value;
};

/* Here and below, factor is the ratio of a run time to the candidate's median. */
static double max_factor_in_time(const struct sx_ranking *ranking,
                                 const struct sx_candidate *candidate)
{
    const struct sx_profile_quantiles *time = &candidate->estimate.time;
    double limit = ranking->request->resources.time_limit_s;
    double deadline = fmin(fmin(ranking->request->deadline_s, limit), INFINITY);

    return isnan(time->p50) ? 0 : fmin(deadline / time->p50, limit / time->p90);
}

static struct objective objective_given(const struct sx_ranking *ranking,
                                        const struct sx_candidate *candidate, double factor,
                                        bool in_time)
{
    double seconds = factor * candidate->estimate.time.p50;

    if (!in_time)
        return (struct objective){TIER_RUN_TIME, seconds};
    if (ranking->aim == SX_AIM_CHEAPEST && !isnan(candidate->cost))
        return (struct objective){TIER_COST, factor * candidate->cost};
    return (struct objective){TIER_END_TIME, candidate->wait_s + seconds};
}

static struct objective objective_at(const struct sx_ranking *ranking,
                                     const struct sx_candidate *candidate, double factor)
{
    return objective_given(ranking, candidate, factor,
                           factor <= max_factor_in_time(ranking, candidate));
}

static struct objective cautious_objective(const struct sx_ranking *ranking,
                                           const struct sx_candidate *candidate)
{
    const struct sx_type_estimate *estimate = &candidate->estimate;

    return objective_at(ranking, candidate,
                        estimate->runs > 0 ? 1 : exp(UNTRIED_Z * estimate->log_se));
}

static bool is_better(struct objective a, struct objective b, double margin)
{
    return a.tier != b.tier ? a.tier < b.tier : margin * a.value < b.value;
}

static bool beats(const struct sx_ranking *ranking, const struct sx_candidate *a,
                  const struct sx_candidate *b, double margin)
{
    return is_better(cautious_objective(ranking, a), cautious_objective(ranking, b), margin);
}

static bool is_ranked(const struct sx_candidate *candidate)
{
    return candidate->allowed && !candidate->gpu_may_not_fit && candidate->estimate.time.p50 > 0;
}

static bool ends_sooner(const struct sx_candidate *a, const struct sx_candidate *b)
{
    return a->wait_s + a->estimate.time.p50 < b->wait_s + b->estimate.time.p50;
}

bool sx_candidate_has_alternative(const struct sx_candidate *candidate,
                                  const struct sx_candidate *other)
{
    return other->allowed && !sx_node_group_same_type(other->group, candidate->group);
}

const struct sx_candidate *sx_ranking_best(const struct sx_ranking *ranking,
                                           sx_candidate_filter *filter, void *context)
{
    const struct sx_candidate *best = NULL;

    SX_EACH_CANDIDATE (at, ranking) {
        if (!is_ranked(at) || (best && beats(ranking, best, at, 1)))
            continue;
        if ((!best || beats(ranking, at, best, 1) || ends_sooner(at, best)) &&
            (!filter || filter(ranking, at, context)))
            best = at;
    }
    return best;
}

bool sx_ranking_is_worth_preferring(const struct sx_ranking *ranking,
                                    const struct sx_candidate *target)
{
    bool wins = false;

    SX_EACH_CANDIDATE (at, ranking) {
        if (!sx_candidate_has_alternative(target, at) || at->wait_s > SX_NEGLIGIBLE_WAIT_S)
            continue;
        if (beats(ranking, at, target, SX_SIGNIFICANT_RATIO))
            return false;
        wins |= beats(ranking, target, at, SX_SIGNIFICANT_RATIO);
    }
    return wins;
}

static void add_candidate(struct sx_ranking *ranking, const struct sx_node_group *group,
                          const struct sx_type_estimate *estimate)
{
    const struct sx_job_request *request = ranking->request;
    struct sx_candidate *candidate = &ranking->candidates[ranking->count++];
    struct sx_node_group all_up = *group;

    all_up.nodes = INT_MAX;
    *candidate = (struct sx_candidate){
        .group = group,
        .estimate = sx_kind_profile_scale(ranking->profile, *estimate, request->input_bytes),
        .allowed = sx_node_group_nodes_for(group, request) > 0,
        .possible = sx_node_group_nodes_for(&all_up, request) > 0,
        .wait_s = NAN,
        .cost = NAN,
    };
    candidate->gpu_may_not_fit = sx_gpu_advice_rules_out(ranking, candidate);
    candidate->in_time = max_factor_in_time(ranking, candidate) >= 1;
    if (candidate->allowed) {
        candidate->wait_s = sx_node_group_wait_s(group, request);
        candidate->cost =
            sx_node_group_hourly_price(group, request) * candidate->estimate.time.p50 / 3600;
    }
}

static void match_evidence(struct sx_ranking *ranking)
{
    const struct sx_kind_profile *profile = ranking->profile;
    const struct sx_job_request *request = ranking->request;
    int repeats =
        request->opaque || !sx_kind_profile_same_size(request->input_bytes, profile->input_bytes)
            ? -1
            : sx_kind_profile_repeats(profile, request->indexes);

    ranking->evidence = sx_kind_profile_is_empty(profile) ? SX_MATCH_NONE
                        : repeats < 0                     ? SX_MATCH_SIMILAR
                                                          : SX_MATCH_EXACT;
    ranking->strong = repeats >= SX_STRONG_REPEATS;
}

/* Of constraints, only those with one sort of operator are followed exactly. */
static bool is_surely_usable(const struct sx_node_group *group,
                             const struct sx_job_request *request)
{
    return !request->restricted && group->reserved_nodes < group->nodes &&
           (sx_constraint_is_plain(request->constraint) || !strpbrk(request->constraint, "&,*"));
}

void sx_ranking_make(struct sx_ranking *ranking, const struct sx_kind_profile *profile,
                     const struct sx_node_group *groups, int count,
                     const struct sx_job_request *request, enum sx_aim aim)
{
    ranking->profile = profile;
    ranking->request = request;
    ranking->count = 0;
    for (int i = 0; i < SX_MIN(count, SX_MAX_NODE_GROUPS); i++) {
        const struct sx_type_estimate *estimate = sx_kind_profile_find(profile, groups[i].type.id);

        if (estimate)
            add_candidate(ranking, &groups[i], estimate);
    }
    ranking->aim = SX_AIM_SOONEST;
    SX_EACH_CANDIDATE (at, ranking)
        ranking->aim = isnan(at->cost) ? ranking->aim : aim;
    match_evidence(ranking);

    const struct sx_candidate *best = ranking->best = sx_ranking_best(ranking, NULL, NULL);

    ranking->best_is_usable = best && is_surely_usable(best->group, request);
    ranking->significant = false;
    SX_EACH_CANDIDATE (at, ranking)
        ranking->significant |= best && is_ranked(at) && sx_candidate_has_alternative(best, at) &&
                                is_better(cautious_objective(ranking, best),
                                          objective_at(ranking, at, 1), SX_SIGNIFICANT_RATIO);
}

/* What other jobs showed of a type need not hold for this one, so the gap that they suggest is
 * itself uncertain. */
static double untried_log_se(const struct sx_ranking *ranking, const struct sx_candidate *candidate)
{
    double gap = log(candidate->estimate.time.p50 / ranking->best->estimate.time.p50);

    return hypot(fmax(candidate->estimate.log_se, MIN_UNTRIED_LOG_SE), gap / 2);
}

/* The part of the expected improvement that comes from runs that are in time, or from late ones.
 * The factor is log-normal, and within either part the objective is linear in it, so this is a
 * partial expectation. A better tier counts as an improvement of 1. */
static double partial_improvement(const struct sx_ranking *ranking,
                                  const struct sx_candidate *candidate, bool in_time)
{
    struct objective best = objective_at(ranking, ranking->best, 1),
                     base = objective_given(ranking, candidate, 0, in_time);
    double slope = objective_given(ranking, candidate, 1, in_time).value - base.value;
    double sd = untried_log_se(ranking, candidate), gap = fmax(best.value - base.value, 0);
    double late_z = log(max_factor_in_time(ranking, candidate)) / sd;
    double from_z = in_time ? -INFINITY : late_z, to_z = in_time ? late_z : INFINITY;

    if (base.tier == best.tier)
        to_z = gap > 0 ? fmin(to_z, log(gap / slope) / sd) : -INFINITY;
    if (base.tier > best.tier || to_z <= from_z)
        return 0;

    double probability = sx_stats_normal_cdf(to_z) - sx_stats_normal_cdf(from_z);
    double factor_part =
        exp(sd * sd / 2) * (sx_stats_normal_cdf(to_z - sd) - sx_stats_normal_cdf(from_z - sd));

    return base.tier < best.tier ? probability
                                 : (gap * probability - slope * factor_part) / best.value;
}

double sx_ranking_expected_improvement(const struct sx_ranking *ranking,
                                       const struct sx_candidate *candidate)
{
    return partial_improvement(ranking, candidate, true) +
           partial_improvement(ranking, candidate, false);
}

/* An exploration must not make the job miss its deadline, or reach its time limit. */
static bool is_safe_to_explore(const struct sx_ranking *ranking,
                               const struct sx_candidate *candidate)
{
    const struct sx_profile_quantiles *time = &candidate->estimate.time;

    if (!ranking->best->in_time)
        return time->p50 <= SX_SIGNIFICANT_RATIO * ranking->best->estimate.time.p50;
    return candidate->in_time && !(time->upper * exp(untried_log_se(ranking, candidate)) >
                                   ranking->request->resources.time_limit_s);
}

const struct sx_candidate *sx_ranking_explore(const struct sx_ranking *ranking,
                                              sx_candidate_filter *filter, void *context)
{
    const struct sx_candidate *chosen = NULL;
    double max = MIN_IMPROVEMENT;

    SX_EACH_CANDIDATE (at, ranking) {
        if (!is_ranked(at) || at->estimate.runs > 0 || at->estimate.exploring ||
            !sx_candidate_has_alternative(ranking->best, at) || !is_safe_to_explore(ranking, at))
            continue;

        double improvement = sx_ranking_expected_improvement(ranking, at);

        if (improvement > max && (!filter || filter(ranking, at, context))) {
            max = improvement;
            chosen = at;
        }
    }
    return chosen;
}

/* The best candidate in one random draw of their medians. The ranking must have a best. */
static const struct sx_candidate *draw_best(const struct sx_ranking *ranking, uint64_t *random)
{
    bool reliable = !ranking->profile->erratic && ranking->evidence == SX_MATCH_EXACT;
    const struct sx_candidate *best = NULL;
    struct objective min = {0};

    SX_EACH_CANDIDATE (at, ranking) {
        if (!is_ranked(at))
            continue;

        double se =
            reliable && at->estimate.measured ? at->estimate.log_se : untried_log_se(ranking, at);
        struct objective drawn = objective_at(ranking, at, exp(se * sx_random_normal(random)));

        if (!best || is_better(drawn, min, 1)) {
            min = drawn;
            best = at;
        }
    }
    return best ? best : ranking->best;
}

void sx_ranking_chances(const struct sx_ranking *ranking, double *chances)
{
    uint64_t random = 1;

    for (int i = 0; i < ranking->count; i++)
        chances[i] = is_ranked(&ranking->candidates[i]) ? 0 : NAN;
    for (int draw = 0; ranking->best && draw < DRAWS; draw++)
        chances[draw_best(ranking, &random) - ranking->candidates] += 1.0 / DRAWS;
}

/* A greedy set cover: each step adds the feature that rules out the most other types. */
bool sx_ranking_features(const struct sx_ranking *ranking, const struct sx_candidate *candidate,
                         char *text, size_t size)
{
    const struct sx_candidate *all = ranking->candidates;
    bool left[SX_MAX_NODE_GROUPS];
    int left_count = 0;
    size_t used = 0;

    for (int i = 0; i < ranking->count; i++)
        left_count += left[i] = sx_candidate_has_alternative(candidate, &all[i]);
    while (left_count > 0 && used < size) {
        const char *features = candidate->group->type.features;
        struct sx_token chosen = {0};
        int max = 0;

        for (struct sx_token feature; sx_token_next(&features, ",", &feature);) {
            int lacking = 0;

            for (int i = 0; i < ranking->count; i++)
                lacking += left[i] && !sx_token_is_in(feature, all[i].group->type.features);
            chosen = lacking > max ? feature : chosen;
            max = SX_MAX(lacking, max);
        }
        if (max == 0)
            return false;
        for (int i = 0; i < ranking->count; i++)
            left[i] &= sx_token_is_in(chosen, all[i].group->type.features);
        left_count -= max;
        used += snprintf(text + used, size - used, "%s%.*s", used ? "&" : "", chosen.length,
                         chosen.text);
    }
    return used > 0 && used < size;
}

bool sx_ranking_partition(const struct sx_ranking *ranking, const struct sx_candidate *candidate,
                          struct sx_token *partition)
{
    const char *own = candidate->group->type.partitions;
    const char *named = *ranking->request->partitions ? ranking->request->partitions : own;

    while (sx_token_next(&named, ",", partition)) {
        bool unshared = sx_token_is_in(*partition, own);

        SX_EACH_CANDIDATE (at, ranking)
            unshared &= !sx_candidate_has_alternative(candidate, at) ||
                        !sx_token_is_in(*partition, at->group->type.partitions);
        if (unshared)
            return true;
    }
    return false;
}
