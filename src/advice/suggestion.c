#include "advice/suggestion.h"

#include <string.h>

#include "advice/limit.h"
#include "common/array.h"
#include "common/token.h"

/* A limit is worth a word if it is this many times too high, and by this much. */
#define TOO_HIGH_RATIO 2.0
#define MIN_EXCESS_S 600.0
#define MIN_EXCESS_BYTES SX_GIBIBYTE

/* Samples miss the very peak at which a job is killed, so this share of its memory counts as all.
 */
#define FULL_MEMORY_SHARE 0.9

#define CONFIDENCE_Z 2.0 /* standard errors, for a type that the work has not run on */

/* Its time or its cost, at the lower (-1) or the upper (1) end of the confidence interval. */
static double objective_bound(const struct sx_ranking *ranking,
                              const struct sx_candidate *candidate, int side)
{
    const struct sx_type_estimate *estimate = &candidate->estimate;
    bool by_cost = ranking->aim == SX_AIM_CHEAPEST && ranking->best->in_time && candidate->in_time;

    return (by_cost ? candidate->cost : estimate->time.p50) *
           (estimate->measured ? 1 : exp(side * CONFIDENCE_Z * estimate->log_se));
}

/* How many such jobs the group runs at once. */
static double capacity_for(const struct sx_node_group *group, const struct sx_job_request *request)
{
    const struct sx_resources *asked = &request->resources;
    double per_node = asked->exclusive ? 1 : group->cpus / fmax(asked->cpus, 1);
    double nodes = group->nodes - group->reserved_nodes;
    int width = sx_node_group_nodes_for(group, request);

    per_node = fmin(per_node, group->memory_bytes / asked->memory_bytes);
    if (asked->gpus > 0)
        per_node = fmin(per_node, group->gpus / asked->gpus);
    return width > 1 ? floor(nodes / width) : nodes * floor(per_node);
}

/* A constraint stays in the script, and keeps each later job off idle nodes of other types. So the
 * type must have room, win for its own sake and not for the moment's queue, and serve the user's
 * usual burst before another type would have ended one job of it. */
static bool is_worth_constraining(const struct sx_ranking *ranking)
{
    const struct sx_candidate *best = ranking->best;
    const struct sx_job_request *request = ranking->request;
    double capacity = capacity_for(best->group, request);
    bool wins = false;

    if (ranking->evidence != SX_MATCH_EXACT || ranking->profile->runs == 0 ||
        ranking->profile->erratic || *request->indexes || request->dependent || *request->prefer ||
        best->wait_s > SX_NEGLIGIBLE_WAIT_S || capacity < fmax(request->burst, 1))
        return false;

    double burst_s = ceil(SX_MAX(ranking->profile->burst, 1) / capacity) * best->estimate.time.p50;

    SX_EACH_CANDIDATE (at, ranking) {
        if (!sx_candidate_has_alternative(best, at))
            continue;
        if (ranking->aim == SX_AIM_SOONEST && at->in_time && at->estimate.time.p50 < burst_s)
            return false;
        wins |= SX_SIGNIFICANT_RATIO * objective_bound(ranking, best, 1) <
                objective_bound(ranking, at, -1);
    }
    return wins;
}

/* The user's own constraint is kept, so a complex one cannot be added to. And Slurm may refuse a
 * job whose constraint one of its partitions cannot meet. */
static void write_placement(const struct sx_ranking *ranking, char *text, size_t size)
{
    const char *own = ranking->request->constraint, *partitions = ranking->request->partitions;
    struct sx_token partition;
    char features[96];

    if (sx_constraint_is_plain(own) && strlen(own) < 40 &&
        sx_token_all_in(partitions, ",", ranking->best->group->type.partitions) &&
        sx_ranking_features(ranking, ranking->best, features, sizeof(features))) {
        const char *quote = *own || strchr(features, '&') ? "'" : "";

        snprintf(text, size, "--constraint=%s%s%s%s%s", quote, own, *own ? "&" : "", features,
                 quote);
    } else if (*partitions && sx_ranking_partition(ranking, ranking->best, &partition)) {
        snprintf(text, size, "--partition=%.*s", SX_MIN(partition.length, 140), partition.text);
    }
}

/* The greatest figures of the types that the job may get. */
struct max_needs {
    double upper_s, worst_s, upper_bytes, worst_bytes, node_bytes;
};

static struct max_needs max_needs_of(const struct sx_ranking *ranking, bool only_best)
{
    struct max_needs needs = {
        .upper_s = NAN, .worst_s = NAN, .upper_bytes = NAN, .worst_bytes = NAN, .node_bytes = NAN};

    SX_EACH_CANDIDATE (at, ranking) {
        if (!at->possible ||
            (only_best && !sx_node_group_same_type(at->group, ranking->best->group)))
            continue;
        needs.upper_s = fmax(needs.upper_s, at->estimate.time.upper);
        needs.worst_s = fmax(needs.worst_s, at->estimate.time.worst_case);
        needs.upper_bytes = fmax(needs.upper_bytes, at->estimate.memory.upper);
        needs.worst_bytes = fmax(needs.worst_bytes, at->estimate.memory.worst_case);
        needs.node_bytes = fmax(needs.node_bytes, at->group->memory_bytes);
    }
    return needs;
}

/* Limits, with their margins. Any may be NaN. */
struct limit_choice {
    double own;          /* the job's */
    double likely, safe; /* for the upper bound, and for the worst case */
    double max;          /* that Slurm would take */
    double min_excess;
    bool too_low;
};

static struct sx_suggested_limit choose_limit(const struct sx_ranking *ranking,
                                              struct limit_choice choice)
{
    double own = fmin(choice.own, INFINITY), max = fmin(choice.max, INFINITY);
    double enough = ranking->strong ? choice.safe : choice.likely;
    bool too_high = own > TOO_HIGH_RATIO * enough && own > enough + choice.min_excess;

    if (choice.too_low)
        return (struct sx_suggested_limit){max > own ? fmin(choice.likely, max) : NAN,
                                           SX_LIMIT_TOO_LOW};
    return (struct sx_suggested_limit){
        ranking->strong && choice.safe <= fmin(own, max) ? choice.safe : NAN,
        too_high ? SX_LIMIT_TOO_HIGH : SX_LIMIT_FITS};
}

/* No limit that is named may be one that this work has hit. */
static double hit_by_same_work(const struct sx_ranking *ranking, double limit)
{
    return ranking->evidence == SX_MATCH_EXACT ? limit : NAN;
}

static double time_limit_for(const struct sx_ranking *ranking, double need_s)
{
    double hit = sx_limit_time_need(hit_by_same_work(ranking, ranking->profile->time_hit_s), true);
    double limit = sx_limit_time(fmax(need_s, hit)) + fmax(ranking->request->signal_lead_s, 0);
    double min = ranking->request->min_time_s;

    return sx_limit_time_rounded(limit < min ? min : limit);
}

static struct sx_suggested_limit time_by_runs(const struct sx_ranking *ranking,
                                              const struct max_needs *needs)
{
    const struct sx_job_request *request = ranking->request;
    double own = request->resources.time_limit_s;

    return choose_limit(
        ranking, (struct limit_choice){
                     .own = own,
                     .likely = time_limit_for(ranking, needs->upper_s),
                     .safe = isnan(needs->worst_s) ? NAN : time_limit_for(ranking, needs->worst_s),
                     .max = request->max_time_s,
                     .min_excess = MIN_EXCESS_S,
                     .too_low = own < needs->upper_s + fmax(request->signal_lead_s, 0)});
}

/* A name alone may cover tests and real runs of any length, so then only like requests count. */
static struct sx_suggested_limit suggest_time(const struct sx_ranking *ranking,
                                              const struct max_needs *needs)
{
    const struct sx_kind_profile *profile = ranking->profile;
    const struct sx_job_request *request = ranking->request;
    struct sx_suggested_limit by_runs = time_by_runs(ranking, needs);
    double own = request->resources.time_limit_s, max = request->max_time_s;
    double by_like = sx_like_requests_time_limit(&profile->like_requests, request);

    if (!profile->name_only) {
        if (by_runs.fault == SX_LIMIT_TOO_LOW || !(by_like < own))
            return by_runs;
        by_like = fmax(by_like, time_limit_for(ranking, needs->upper_s));
        return TOO_HIGH_RATIO * by_like > own
                   ? by_runs
                   : (struct sx_suggested_limit){by_like, SX_LIMIT_TOO_HIGH};
    }
    if (by_like > own)
        return (struct sx_suggested_limit){max <= own ? NAN : fmin(by_like, max), SX_LIMIT_TOO_LOW};
    return (struct sx_suggested_limit){by_like, by_like < own ? SX_LIMIT_TOO_HIGH : SX_LIMIT_FITS};
}

static double memory_limit_for(const struct sx_ranking *ranking, double need_bytes)
{
    double hit =
        sx_limit_memory_need(hit_by_same_work(ranking, ranking->profile->memory_hit_bytes), true);
    double units = sx_resources_memory_units(&ranking->request->resources);

    return units * sx_limit_memory_rounded(sx_limit_memory(fmax(need_bytes, hit)) / units);
}

/* Peaks are those of one node. If its tasks are spread differently next time, one task alone may
 * need as much; or all may share a node. */
static double layout_factor(const struct sx_ranking *ranking)
{
    const struct sx_resources *asked = &ranking->request->resources;

    if (asked->nodes == 1)
        return 1;
    if (asked->memory_per == SX_MEMORY_PER_CPU)
        return fmax(sx_resources_cpus_per_node(asked) / fmax(ranking->request->task_cpus, 1), 1);
    return isnan(asked->nodes) ? SX_MAX(ranking->profile->nodes, 1) : 1;
}

static struct sx_suggested_limit suggest_memory(const struct sx_ranking *ranking,
                                                const struct max_needs *needs)
{
    const struct sx_job_request *request = ranking->request;
    double own = request->resources.memory_bytes, failed = ranking->profile->failed_peak_bytes;
    double upper = needs->upper_bytes, worst = layout_factor(ranking) * needs->worst_bytes;

    /* Where Slurm does not allot memory, its nodes may be set to have next to none. */
    if (isnan(sx_resources_memory_units(&request->resources)) ||
        (isnan(needs->node_bytes) && isnan(own)))
        return (struct sx_suggested_limit){.value = NAN};
    if (failed >= FULL_MEMORY_SHARE * own)
        upper = fmax(upper, sx_limit_memory_need(failed, true));
    return choose_limit(ranking, (struct limit_choice){
                                     .own = own,
                                     .likely = memory_limit_for(ranking, upper),
                                     .safe = isnan(worst) ? NAN : memory_limit_for(ranking, worst),
                                     .max = fmin(needs->node_bytes, request->max_memory_bytes),
                                     .min_excess = MIN_EXCESS_BYTES,
                                     .too_low = own < upper});
}

static void add_option(struct sx_suggestion *suggestion, struct sx_shortstr option)
{
    sx_token_append(suggestion->options, sizeof(suggestion->options), " ",
                    sx_token_of(option.text));
}

/* For its own sake, and not for the moment's queue. */
static bool wins_by_median(const struct sx_ranking *ranking)
{
    const struct sx_candidate *best = ranking->best;
    double margin = best->estimate.runs > 0 ? SX_SIGNIFICANT_RATIO : SX_UNTRIED_SIGNIFICANT_RATIO;

    SX_EACH_CANDIDATE (at, ranking)
        if (sx_candidate_has_alternative(best, at) &&
            margin * objective_bound(ranking, best, 0) < objective_bound(ranking, at, 0))
            return true;
    return false;
}

/* A preference ties the job to nothing, so it needs less evidence than a constraint. */
static bool is_worth_a_preference(const struct sx_ranking *ranking, const char *options)
{
    if (!ranking->significant || !ranking->same_work || !wins_by_median(ranking) ||
        strstr(options, "--constraint") || strstr(options, "--partition"))
        return false;
    return ranking->best->estimate.runs == 0 || *ranking->request->prefer ||
           (ranking->evidence != SX_MATCH_EXACT && sx_counts_may_change(ranking));
}

/* Limits that are too low come first. Lower ones hold only for the count that the job has. */
static void advise_counts(const struct sx_ranking *ranking, bool may_prefer,
                          struct sx_suggestion *suggestion)
{
    struct sx_suggestion resized = {.time.value = NAN, .memory.value = NAN};

    if (suggestion->time.fault != SX_LIMIT_TOO_LOW && suggestion->memory.fault != SX_LIMIT_TOO_LOW)
        resized.counts = sx_counts_advise(ranking);
    if (resized.counts.reason)
        sx_counts_write_options(ranking, &resized.counts.option, may_prefer, resized.options,
                                sizeof(resized.options));
    if (*resized.options)
        *suggestion = resized;
    else if (may_prefer && is_worth_a_preference(ranking, suggestion->options))
        sx_counts_add_prefer(ranking, ranking->best, suggestion->options,
                             sizeof(suggestion->options));
}

struct sx_suggestion sx_suggestion_make(const struct sx_ranking *ranking, bool may_constrain)
{
    const struct sx_resources *asked = &ranking->request->resources;
    struct sx_suggestion suggestion = {.time.value = NAN, .memory.value = NAN};

    /* Without the job's whole request, no option is sure to suit it. */
    if (ranking->request->partial)
        return suggestion;
    if (may_constrain && ranking->significant && ranking->best_is_usable &&
        is_worth_constraining(ranking))
        write_placement(ranking, suggestion.options, sizeof(suggestion.options));

    struct max_needs needs = max_needs_of(ranking, *suggestion.options);

    suggestion.time = suggest_time(ranking, &needs);
    suggestion.memory = suggest_memory(ranking, &needs);
    if (!isnan(suggestion.time.value))
        add_option(&suggestion, sx_limit_time_option_exact(suggestion.time.value));
    if (!isnan(suggestion.memory.value))
        add_option(&suggestion, sx_limit_memory_option_exact(suggestion.memory.value /
                                                                 sx_resources_memory_units(asked),
                                                             asked->memory_per));
    advise_counts(ranking, may_constrain, &suggestion);
    return suggestion;
}
