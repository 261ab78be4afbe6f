#include "advice/ranking.h"

#include <limits.h>
#include <math.h>
#include <string.h>

#include "common/array.h"
#include "common/random.h"

#define CLEARLY 1.1      /* the ratio from which one option is better than another */
#define CAUTION 1.28     /* an untried type is judged this many deviations above its median */
#define LEAST_DOUBT 0.3  /* of an untried type */
#define WORTH_A_RUN 0.02 /* the least expected improvement, as a share */

enum {
    DRAWS = 2000
};

/* Options compare by their class, and then by their figure. Lower is better. */
struct merit {
    int class;
    double figure;
};

static double deadline_of(const struct sx_job_request *request)
{
    return fmin(fmin(request->deadline_s, request->limit), INFINITY);
}

static bool meets(const struct sx_ranking *ranking, const struct sx_candidate *option,
                  double factor)
{
    return factor * option->estimate.time.p50 <= deadline_of(ranking->request) &&
           !(factor * option->estimate.time.p90 > ranking->request->limit);
}

/* If the job took so many times its median there. Where it is late anyway, only speed counts. */
static struct merit merit_at(const struct sx_ranking *ranking, const struct sx_candidate *option,
                             double factor)
{
    double time = factor * option->estimate.time.p50;

    if (!meets(ranking, option, factor))
        return (struct merit){2, time};
    if (ranking->aim == SX_AIM_CHEAPEST && !isnan(option->cost))
        return (struct merit){0, factor * option->cost};
    return (struct merit){1, option->wait_s + time};
}

static bool better(struct merit a, struct merit b, double margin)
{
    return a.class != b.class ? a.class < b.class : margin * a.figure < b.figure;
}

static struct merit merit_of(const struct sx_ranking *ranking, const struct sx_candidate *option)
{
    return merit_at(ranking, option,
                    option->estimate.runs > 0 ? 1 : exp(CAUTION * option->estimate.log_se));
}

static bool usable(const struct sx_candidate *option)
{
    return option->allowed && option->estimate.time.p50 > 0;
}

static bool sooner(const struct sx_candidate *a, const struct sx_candidate *b)
{
    return a->wait_s + a->estimate.time.p50 < b->wait_s + b->estimate.time.p50;
}

const struct sx_candidate *sx_ranking_best(const struct sx_ranking *ranking,
                                           sx_candidate_filter *reachable, void *context)
{
    const struct sx_candidate *best = NULL;

    for (const struct sx_candidate *at = ranking->candidates;
         at < ranking->candidates + ranking->count; at++) {
        if (!usable(at) || (best && better(merit_of(ranking, best), merit_of(ranking, at), 1)))
            continue;
        if ((!best || better(merit_of(ranking, at), merit_of(ranking, best), 1) ||
             sooner(at, best)) &&
            (!reachable || reachable(ranking, at, context)))
            best = at;
    }
    return best;
}

bool sx_ranking_beats(const struct sx_ranking *ranking, const struct sx_candidate *one,
                      const struct sx_candidate *other)
{
    return better(merit_of(ranking, one), merit_of(ranking, other), CLEARLY);
}

static bool is_possible(struct sx_node_group group, const struct sx_job_request *request)
{
    group.nodes = INT_MAX;
    return sx_node_group_nodes_for(&group, request) > 0;
}

static void weigh_evidence(struct sx_ranking *ranking)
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
static bool is_sure(const struct sx_ranking *ranking)
{
    const char *constraint = ranking->request->constraint;

    return ranking->best && !ranking->request->restricted &&
           ranking->best->group->reserved_nodes < ranking->best->group->nodes &&
           (sx_constraint_is_plain(constraint) || !strpbrk(constraint, "&,*"));
}

void sx_ranking_make(struct sx_ranking *ranking, const struct sx_kind_profile *profile,
                     const struct sx_node_group *groups, int count,
                     const struct sx_job_request *request, enum sx_aim aim)
{
    bool priced = false;

    ranking->profile = profile;
    ranking->request = request;
    ranking->count = 0;
    for (int i = 0; i < SX_MIN(count, SX_MAX_NODE_GROUPS); i++) {
        struct sx_candidate option = {&groups[i], .wait_s = NAN, .cost = NAN};

        if (!sx_kind_profile_find(profile, groups[i].type, request->input_bytes, &option.estimate))
            continue;
        if ((option.allowed = sx_node_group_nodes_for(&groups[i], request) > 0)) {
            option.wait_s = sx_node_group_wait_s(&groups[i], request);
            option.cost =
                sx_node_group_hourly_price(&groups[i], request) * option.estimate.time.p50 / 3600;
        }
        option.possible = is_possible(groups[i], request);
        option.in_time = meets(ranking, &option, 1);
        priced |= !isnan(option.cost);
        ranking->candidates[ranking->count++] = option;
    }
    ranking->aim = priced ? aim : SX_AIM_SOONEST;
    ranking->best = sx_ranking_best(ranking, NULL, NULL);
    ranking->best_is_usable = is_sure(ranking);
    weigh_evidence(ranking);
    ranking->significant = false;
    for (const struct sx_candidate *at = ranking->candidates;
         at < ranking->candidates + ranking->count; at++)
        ranking->significant |=
            usable(at) && at->group->type != ranking->best->group->type &&
            better(merit_of(ranking, ranking->best), merit_at(ranking, at, 1), CLEARLY);
}

/* What other jobs showed of a type need not hold for this one, so the gap that they suggest is
 * itself in doubt. */
static double doubt_of_untried(const struct sx_ranking *ranking, const struct sx_candidate *option)
{
    double gap = log(option->estimate.time.p50 / ranking->best->estimate.time.p50);

    return hypot(fmax(option->estimate.log_se, LEAST_DOUBT), gap / 2);
}

/* The share of the best's figure that a run there is expected to save, by the midpoint rule. */
static double expected_improvement(const struct sx_ranking *ranking,
                                   const struct sx_candidate *option)
{
    const double step = 0.25;
    struct merit best = merit_at(ranking, ranking->best, 1);
    double doubt = doubt_of_untried(ranking, option), sum = 0;

    for (int i = -12; i < 12; i++) {
        double z = (i + 0.5) * step;
        struct merit merit = merit_at(ranking, option, exp(z * doubt));

        if (better(merit, best, 1))
            sum +=
                exp(-z * z / 2) * (merit.class < best.class ? 1 : 1 - merit.figure / best.figure);
    }
    return sum * step / sqrt(2 * M_PI);
}

/* A trial must not cost the job its deadline, or its life. */
static bool safe_to_try(const struct sx_ranking *ranking, const struct sx_candidate *option)
{
    if (!ranking->best->in_time)
        return option->estimate.time.p50 <= CLEARLY * ranking->best->estimate.time.p50;
    return option->in_time &&
           !(option->estimate.time.upper * exp(doubt_of_untried(ranking, option)) >
             ranking->request->limit);
}

const struct sx_candidate *sx_ranking_explore(const struct sx_ranking *ranking,
                                              sx_candidate_filter *reachable, void *context)
{
    const struct sx_candidate *trial = NULL;
    double most = WORTH_A_RUN;

    for (const struct sx_candidate *at = ranking->candidates;
         at < ranking->candidates + ranking->count; at++) {
        if (!usable(at) || at->estimate.runs > 0 || at->estimate.exploring ||
            at->group->type == ranking->best->group->type || !safe_to_try(ranking, at))
            continue;

        double gain = expected_improvement(ranking, at);

        if (gain > most && (!reachable || reachable(ranking, at, context))) {
            most = gain;
            trial = at;
        }
    }
    return trial;
}

void sx_ranking_chances(const struct sx_ranking *ranking, double *chances)
{
    uint64_t seed = 1;

    for (int i = 0; i < ranking->count; i++)
        chances[i] = usable(&ranking->candidates[i]) ? 0 : NAN;
    for (int draw = 0; ranking->best && draw < DRAWS; draw++) {
        struct merit least = {0};
        int winner = -1;

        for (int i = 0; i < ranking->count; i++) {
            const struct sx_candidate *at = &ranking->candidates[i];

            if (!usable(at))
                continue;

            bool tried = at->estimate.measured && !ranking->profile->erratic &&
                         ranking->evidence == SX_MATCH_EXACT;
            double doubt = tried ? at->estimate.log_se : doubt_of_untried(ranking, at);
            struct merit merit = merit_at(ranking, at, exp(doubt * sx_random_normal(&seed)));

            if (winner < 0 || better(merit, least, 1)) {
                least = merit;
                winner = i;
            }
        }
        chances[SX_MAX(winner, 0)] += 1.0 / DRAWS;
    }
}

static bool is_rival(const struct sx_candidate *other, const struct sx_candidate *option)
{
    return other->allowed && other->group->type != option->group->type;
}

/* Adds, one at a time, the feature that rules out the most rivals. */
bool sx_ranking_features(const struct sx_ranking *ranking, const struct sx_candidate *option,
                         char *text, size_t size)
{
    bool left[SX_MAX_NODE_GROUPS];
    int rivals = 0;
    size_t used = 0;

    for (int i = 0; i < ranking->count; i++)
        rivals += left[i] = is_rival(&ranking->candidates[i], option);
    while (rivals > 0 && used < size) {
        const char *features = option->group->features;
        struct sx_token chosen = {0};
        int most = 0;

        for (struct sx_token item; sx_token_next(&features, ",", &item);) {
            int lacking = 0;

            for (int i = 0; i < ranking->count; i++)
                lacking += left[i] && !sx_token_is_in(item, ranking->candidates[i].group->features);
            chosen = lacking > most ? item : chosen;
            most = SX_MAX(lacking, most);
        }
        if (most == 0)
            return false;
        for (int i = 0; i < ranking->count; i++)
            left[i] &= sx_token_is_in(chosen, ranking->candidates[i].group->features);
        rivals -= most;
        used += snprintf(text + used, size - used, "%s%.*s", used ? "&" : "", chosen.length,
                         chosen.text);
    }
    return used > 0 && used < size;
}

bool sx_ranking_partition(const struct sx_ranking *ranking, const struct sx_candidate *option,
                          struct sx_token *partition)
{
    const char *named =
        *ranking->request->partitions ? ranking->request->partitions : option->group->partitions;

    while (sx_token_next(&named, ",", partition)) {
        bool own = sx_token_is_in(*partition, option->group->partitions);

        for (int i = 0; own && i < ranking->count; i++)
            own = !is_rival(&ranking->candidates[i], option) ||
                  !sx_token_is_in(*partition, ranking->candidates[i].group->partitions);
        if (own)
            return true;
    }
    return false;
}
