#include "advice/suggestion.h"

#include <math.h>
#include <string.h>

#include "common/array.h"
#include "advice/limit.h"

/* A limit is worth a word if it is this many times too high, and by this much. */
#define TOO_HIGH 2.0
#define SPARE_SECONDS 600.0
#define SPARE_BYTES 1073741824.0

#define NEARLY_ALL 0.9 /* of its memory: samples miss the very peak at which a job is killed */
#define CLEARLY 1.1
#define DEVIATIONS 2.0 /* by which a type that the work has not run on may surprise */
#define NO_WAIT 1.0

/* Its median time there, with the doubt for it (-1) or against it (1). */
static double time_at_edge(const struct sx_candidate *option, int side)
{
    return option->estimate.time.p50 *
           (option->estimate.measured ? 1 : exp(side * DEVIATIONS * option->estimate.log_se));
}

static double merit_at_edge(const struct sx_ranking *ranking, const struct sx_candidate *option,
                            int side)
{
    double time = time_at_edge(option, side);

    return ranking->aim == SX_AIM_CHEAPEST && ranking->best->in_time && option->in_time
               ? option->cost * time / option->estimate.time.p50
               : time;
}

/* How many such jobs the type runs at once. */
static int slots_of(const struct sx_node_group *group, const struct sx_job_request *request)
{
    double each = request->exclusive ? 1 : floor((double)group->cpus / SX_MAX(request->cpus, 1));
    int nodes = group->nodes - group->reserved_nodes;

    each = fmin(each, floor(group->memory_bytes / request->memory));
    if (request->gpus > 0)
        each = fmin(each, floor((double)group->gpus / request->gpus));
    return sx_node_group_nodes_for(group, request) > 1
               ? nodes / sx_node_group_nodes_for(group, request)
               : (int)fmin(nodes * each, 1e9);
}

/* A constraint stays in the script, and keeps each later job off idle nodes of other types. So the
 * type must have room, win for its own sake and not for the moment's queue, and serve the user's
 * usual burst before another type would have ended one job of it. */
static bool is_worth_binding(const struct sx_ranking *ranking)
{
    const struct sx_candidate *best = ranking->best;
    const struct sx_job_request *request = ranking->request;
    int slots = slots_of(best->group, request);
    bool wins = false;

    if (ranking->evidence != SX_MATCH_EXACT || ranking->profile->runs == 0 ||
        ranking->profile->erratic || *request->indexes || request->dependent ||
        best->wait_s > NO_WAIT || slots < SX_MAX(request->burst, 1))
        return false;

    double waves = ceil((double)SX_MAX(ranking->profile->burst, 1) / slots);

    for (const struct sx_candidate *at = ranking->candidates;
         at < ranking->candidates + ranking->count; at++) {
        if (!at->allowed || at->group->type == best->group->type)
            continue;
        if (ranking->aim == SX_AIM_SOONEST && at->in_time &&
            at->estimate.time.p50 < waves * best->estimate.time.p50)
            return false;
        wins |= CLEARLY * merit_at_edge(ranking, best, 1) < merit_at_edge(ranking, at, -1);
    }
    return wins;
}

/* Slurm may refuse a job whose constraint one of its partitions cannot meet. */
static bool is_in_each_partition(const struct sx_node_group *group, const char *partitions)
{
    for (struct sx_token item; sx_token_next(&partitions, ",", &item);)
        if (!sx_token_is_in(item, group->partitions))
            return false;
    return true;
}

/* The user's own constraint is kept, so a complex one cannot be added to. */
static void name_place(const struct sx_ranking *ranking, char *place, size_t size)
{
    const char *own = ranking->request->constraint, *partitions = ranking->request->partitions;
    struct sx_token partition;
    char features[96];

    if (sx_constraint_is_plain(own) && strlen(own) < 40 &&
        is_in_each_partition(ranking->best->group, partitions) &&
        sx_ranking_features(ranking, ranking->best, features, sizeof(features))) {
        const char *quote = *own || strchr(features, '&') ? "'" : "";

        snprintf(place, size, "--constraint=%s%s%s%s%s", quote, own, *own ? "&" : "", features,
                 quote);
    } else if (*partitions && sx_ranking_partition(ranking, ranking->best, &partition)) {
        snprintf(place, size, "--partition=%.*s", partition.length, partition.text);
    }
}

/* The greatest figures of the types that the job may get. */
struct needs {
    struct sx_profile_quantiles time, memory;
    double node_memory;
};

static struct needs needs_of(const struct sx_ranking *ranking, bool bound)
{
    struct needs needs = {{NAN, NAN, NAN, NAN}, {NAN, NAN, NAN, NAN}, NAN};

    for (const struct sx_candidate *at = ranking->candidates;
         at < ranking->candidates + ranking->count; at++) {
        if (!at->possible || (bound && at->group->type != ranking->best->group->type))
            continue;
        needs.time.upper = fmax(needs.time.upper, at->estimate.time.upper);
        needs.time.worst_case = fmax(needs.time.worst_case, at->estimate.time.worst_case);
        needs.memory.upper = fmax(needs.memory.upper, at->estimate.memory.upper);
        needs.memory.worst_case = fmax(needs.memory.worst_case, at->estimate.memory.worst_case);
        needs.node_memory = fmax(needs.node_memory, at->group->memory_bytes);
    }
    return needs;
}

/* Limits, with their margins. Any may be NaN. */
struct choice {
    double own; /* the job's */
    double likely, safe;
    double ceiling; /* the highest that Slurm would take */
    double spare;
    bool too_low;
};

static struct sx_suggested_limit choose(const struct sx_ranking *ranking, struct choice choice)
{
    double own = fmin(choice.own, INFINITY), ceiling = fmin(choice.ceiling, INFINITY);
    double enough = ranking->strong ? choice.safe : choice.likely;

    if (choice.too_low)
        return (struct sx_suggested_limit){ceiling > own ? fmin(choice.likely, ceiling) : NAN,
                                           SX_LIMIT_TOO_LOW};
    return (struct sx_suggested_limit){
        ranking->strong && choice.safe <= fmin(own, ceiling) ? choice.safe : NAN,
        own > TOO_HIGH * enough && own > enough + choice.spare ? SX_LIMIT_TOO_HIGH : SX_LIMIT_FITS};
}

/* No limit that is named may be one that this work has hit. */
static double limit_hit(const struct sx_ranking *ranking, double hit)
{
    return ranking->evidence == SX_MATCH_EXACT ? hit : NAN;
}

static double time_limit_for(const struct sx_ranking *ranking, double need)
{
    const struct sx_job_request *request = ranking->request;
    double hit = sx_limit_time_need(limit_hit(ranking, ranking->profile->time_hit_s), true);
    double limit = sx_limit_time(fmax(need, hit)) + request->signal_lead_s;

    return sx_limit_time_rounded(limit < request->min_time_s ? request->min_time_s : limit);
}

static struct sx_suggested_limit ask_time(const struct sx_ranking *ranking,
                                          const struct needs *needs)
{
    const struct sx_job_request *request = ranking->request;
    struct sx_suggested_limit asked = choose(
        ranking, (struct choice){request->limit, time_limit_for(ranking, needs->time.upper),
                                 isnan(needs->time.worst_case)
                                     ? NAN
                                     : time_limit_for(ranking, needs->time.worst_case),
                                 request->max_time_s, SPARE_SECONDS,
                                 request->limit < needs->time.upper + request->signal_lead_s});

    if (!isnan(asked.value))
        asked.option = sx_limit_time_option_exact(asked.value);
    return asked;
}

static double memory_limit_for(const struct sx_ranking *ranking, double need)
{
    double hit = sx_limit_memory_need(limit_hit(ranking, ranking->profile->memory_hit_bytes), true);
    int units = sx_job_request_memory_units(ranking->request);

    return units * sx_limit_memory_rounded(sx_limit_memory(fmax(need, hit)) / units);
}

/* Peaks are those of one node. On other nodes next time, one task alone may need as much; or all
 * may share a node. */
static double layout_factor(const struct sx_ranking *ranking)
{
    const struct sx_job_request *request = ranking->request;

    if (request->nodes == 1)
        return 1;
    if (request->memory_per == SX_MEMORY_PER_CPU)
        return fmax((double)sx_job_request_memory_units(request) / SX_MAX(request->task_cpus, 1),
                    1);
    return request->nodes > 0 ? 1 : SX_MAX(ranking->profile->nodes, 1);
}

static struct sx_suggested_limit ask_memory(const struct sx_ranking *ranking,
                                            const struct needs *needs)
{
    const struct sx_job_request *request = ranking->request;
    double failed = ranking->profile->failed_peak_bytes, need = needs->memory.upper;
    double most = layout_factor(ranking) * needs->memory.worst_case;
    int units = sx_job_request_memory_units(request);

    /* Where Slurm does not allot memory, its nodes may be set to have next to none. */
    if (units == 0 || (isnan(needs->node_memory) && isnan(request->memory)))
        return (struct sx_suggested_limit){NAN};
    if (failed >= NEARLY_ALL * request->memory)
        need = fmax(need, sx_limit_memory_need(failed, true));

    struct sx_suggested_limit asked =
        choose(ranking, (struct choice){request->memory, memory_limit_for(ranking, need),
                                        isnan(most) ? NAN : memory_limit_for(ranking, most),
                                        fmin(needs->node_memory, request->max_memory_bytes),
                                        SPARE_BYTES, request->memory < need});

    if (!isnan(asked.value))
        asked.option = sx_limit_memory_option_exact(asked.value / units, request->memory_per);
    return asked;
}

struct sx_suggestion sx_suggestion_make(const struct sx_ranking *ranking, bool may_bind)
{
    struct sx_suggestion suggestion = {"", {NAN}, {NAN}};

    if (ranking->request->partial)
        return suggestion;
    if (may_bind && ranking->significant && ranking->best_is_usable && is_worth_binding(ranking))
        name_place(ranking, suggestion.placement, sizeof(suggestion.placement));

    struct needs needs = needs_of(ranking, *suggestion.placement);

    suggestion.time = ask_time(ranking, &needs);
    suggestion.memory = ask_memory(ranking, &needs);
    return suggestion;
}
