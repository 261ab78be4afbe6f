#include "advice/counts.h"

#include <string.h>

#include "advice/limit.h"
#include "common/array.h"
#include "common/token.h"

#define SPARE_RATIO 1.05 /* of run times that are next to equal */
#define SPARE_SHARE 0.75 /* of its CPUs, that a job must get by on for a word */

enum {
    MAX_FEATURES_TEXT = 96,
    MAX_BURST = 4 /* jobs that came together, for a preference */
};

static double own_cpus(const struct sx_ranking *ranking)
{
    return fmax(ranking->request->resources.cpus, 1);
}

static bool has_scaled(const struct sx_scaling *scaling)
{
    return scaling->max_cpus > scaling->min_cpus;
}

static bool has_tasks(const struct sx_job_request *request)
{
    return request->resources.cpus > request->task_cpus;
}

/* Most jobs of one CPU could not use two. */
bool sx_counts_may_change(const struct sx_ranking *ranking)
{
    const struct sx_job_request *request = ranking->request;
    const struct sx_scaling *scaling = &ranking->profile->scaling;
    const struct sx_resources *asked = &request->resources;

    if (!ranking->best || !ranking->same_work || request->restricted || ranking->profile->erratic)
        return false;
    if (scaling->node_cpus > 0)
        return asked->cpus == asked->nodes * scaling->node_cpus;
    return !asked->exclusive && !(asked->nodes > 1) &&
           (asked->cpus > 1 || request->reads_counts || has_scaled(scaling));
}

/* Slurm's default memory may be by the CPU too, so a job that gives up CPUs keeps all of its own.
 */
static bool resize(const struct sx_ranking *ranking, int cpus, struct sx_resources *resized)
{
    const struct sx_job_request *request = ranking->request;
    int node_cpus = ranking->profile->scaling.node_cpus;

    *resized = request->resources;
    if (cpus == own_cpus(ranking))
        return true;
    resized->cpus = cpus;
    if (node_cpus > 0)
        resized->nodes = (double)cpus / node_cpus;
    else if (resized->memory_per == SX_MEMORY_PER_CPU)
        resized->memory_bytes *= fmax(cpus / own_cpus(ranking), 1);
    return sx_counts_may_change(ranking) &&
           (node_cpus > 0 ? cpus % node_cpus == 0
                          : !has_tasks(request) || fmod(cpus, request->task_cpus) == 0);
}

/* On any type that the job may get. Where it has not run, it may have scaled perfectly until now.
 */
static double time_need(const struct sx_ranking *ranking, const struct sx_count_option *option)
{
    double factor = option->time_s / option->candidate->estimate.time.p50, upper = NAN;

    if (option->point->runs == 0)
        factor = fmax(factor, own_cpus(ranking) / option->point->cpus);
    SX_EACH_CANDIDATE (at, ranking)
        upper = at->possible ? fmax(upper, at->estimate.time.upper) : upper;
    return upper * fmax(factor, 1);
}

/* Beyond the counts that have run, a node's peak may grow in proportion to its share of the work,
 * or to its CPUs. With no peak, the job is taken to need all that it asks for. */
static double memory_limit(const struct sx_ranking *ranking, const struct sx_count_option *option)
{
    const struct sx_scaling *scaling = &ranking->profile->scaling;
    double ratio = option->point->cpus / own_cpus(ranking), upper = NAN;
    bool seen = option->point->cpus >= scaling->min_cpus &&
                option->point->cpus <= scaling->max_cpus && !isnan(scaling->memory_exponent);
    double factor = fmax(pow(ratio, seen                     ? scaling->memory_exponent
                                    : scaling->node_cpus > 0 ? -1
                                                             : 1),
                         1);

    SX_EACH_CANDIDATE (at, ranking)
        upper = at->possible ? fmax(upper, at->estimate.memory.upper) : upper;
    return isnan(upper) ? factor * ranking->request->resources.memory_bytes
                        : sx_limit_memory(factor * upper);
}

/* Limits only ever rise with a change of count. Returns whether they could rise far enough. */
static bool raise_limits(const struct sx_ranking *ranking, struct sx_count_option *option)
{
    const struct sx_job_request *request = ranking->request;
    struct sx_resources *resized = &option->resources;
    double time_s = sx_limit_time_rounded(sx_limit_time(time_need(ranking, option)) +
                                          fmax(request->signal_lead_s, 0));
    double bytes = memory_limit(ranking, option), units = sx_resources_memory_units(resized);

    if (time_s > resized->time_limit_s)
        resized->time_limit_s = time_s;
    if (bytes > resized->memory_bytes)
        resized->memory_bytes = units * sx_limit_memory_rounded(bytes / units);
    bytes = fmax(bytes, resized->memory_bytes);
    return !(resized->time_limit_s > fmax(request->max_time_s, request->resources.time_limit_s) &&
             !isnan(request->max_time_s)) &&
           !(bytes > fmin(option->candidate->group->memory_bytes, request->max_memory_bytes));
}

/* Of a type with several groups, the one where the job waits least. */
static const struct sx_candidate *candidate_on(const struct sx_ranking *ranking,
                                               const char *type_id)
{
    const struct sx_candidate *found = NULL;

    SX_EACH_CANDIDATE (at, ranking)
        if (at->allowed && !at->gpu_may_not_fit && (!found || at->wait_s < found->wait_s) &&
            !strcmp(at->estimate.type_id, type_id))
            found = at;
    return found;
}

static bool make_option(const struct sx_ranking *ranking, const struct sx_candidate *candidate,
                        const struct sx_scaling_point *point, struct sx_count_option *option)
{
    struct sx_job_request request = *ranking->request;
    double factor = point->time_s / candidate->point.time_s;
    double exponent = ranking->profile->scaling.memory_exponent;

    *option =
        (struct sx_count_option){.candidate = candidate,
                                 .point = point,
                                 .time_s = factor * candidate->estimate.time.p50,
                                 .memory_bytes = candidate->estimate.memory.p50 *
                                                 pow(point->cpus / own_cpus(ranking), exponent)};
    if (!(option->time_s > 0) || !resize(ranking, point->cpus, &option->resources))
        return false;

    struct sx_resources unraised = option->resources;

    option->safe =
        !point->failed && (point->cpus == own_cpus(ranking) || raise_limits(ranking, option));
    request.resources = option->safe ? option->resources : unraised;
    if (!(option->nodes = sx_node_group_nodes_for(candidate->group, &request)))
        return false;
    option->wait_s = sx_node_group_wait_s(candidate->group, &request);
    option->cost = sx_node_group_hourly_price(candidate->group, &request) * option->time_s / 3600;
    option->in_time = !point->failed && !(option->time_s > request.deadline_s) &&
                      !(factor * candidate->estimate.time.p90 > unraised.time_limit_s);
    option->objective = sx_objective_of(ranking->aim, option->in_time, option->wait_s,
                                        option->time_s, option->cost);
    return true;
}

bool sx_counts_option(const struct sx_ranking *ranking, const struct sx_scaling_point *point,
                      struct sx_count_option *option)
{
    const struct sx_candidate *candidate = candidate_on(ranking, point->type_id);

    return candidate && make_option(ranking, candidate, point, option);
}

static bool is_preferred(const struct sx_ranking *ranking, const struct sx_candidate *candidate)
{
    const char *prefer = ranking->request->prefer;

    return *prefer && sx_token_all_in(prefer, "&", candidate->group->type.features);
}

/* A preference stands in for the constraint, so it must repeat that. Slurm refuses one that a
 * partition of the job cannot meet. And it keeps a job from being planned with others. */
static bool can_prefer(const struct sx_ranking *ranking, const struct sx_candidate *candidate,
                       char features[MAX_FEATURES_TEXT])
{
    const struct sx_job_request *request = ranking->request;
    const struct sx_node_group *group = candidate->group;

    return !*request->indexes && !request->dependent && !request->restricted &&
           fmax(request->burst, ranking->profile->burst) <= MAX_BURST &&
           candidate->wait_s <= SX_NEGLIGIBLE_WAIT_S && group->reserved_nodes < group->nodes &&
           sx_constraint_is_plain(request->constraint) && strlen(request->constraint) < 40 &&
           sx_token_all_in(request->partitions, ",", group->type.partitions) &&
           sx_ranking_features(ranking, candidate, features, MAX_FEATURES_TEXT);
}

/* The type that the job is taken to get as it is: the one that it prefers, or else the best. */
static const struct sx_candidate *present_type(const struct sx_ranking *ranking)
{
    SX_EACH_CANDIDATE (at, ranking)
        if (at->allowed && is_preferred(ranking, at))
            return at;
    return ranking->best;
}

/* Whether options can send the job there. */
static bool can_reach(const struct sx_ranking *ranking, const struct sx_candidate *candidate)
{
    char features[MAX_FEATURES_TEXT];

    return candidate == present_type(ranking) || can_prefer(ranking, candidate, features);
}

/* A longer wait must be one that the run could make up for. */
static bool is_worth_its_wait(const struct sx_ranking *ranking,
                              const struct sx_count_option *option)
{
    const struct sx_candidate *best = ranking->best;

    return option->wait_s <= best->wait_s + SX_NEGLIGIBLE_WAIT_S ||
           option->wait_s + option->time_s * exp(-option->point->log_se) <
               best->wait_s + best->estimate.time.p50;
}

static bool ends_within_its_limit(const struct sx_count_option *option)
{
    const struct sx_profile_quantiles *time = &option->candidate->estimate.time;

    return !(time->upper * option->time_s / time->p50 > option->resources.time_limit_s);
}

/* Unless known is NULL, the trial is for sbatch to suggest: options must reach it, and it must not
 * be expected to lose much against that. */
static struct sx_count_option next_up_to(const struct sx_ranking *ranking, double max_cpus,
                                         const struct sx_objective *known)
{
    const struct sx_scaling *scaling = &ranking->profile->scaling;
    struct sx_count_option next = {0}, option;

    for (int i = 0; ranking->best && i < scaling->count; i++) {
        const struct sx_scaling_point *point = &scaling->points[i];

        if (isnan(point->priority) || point->cpus > max_cpus ||
            (next.candidate && point->priority <= next.point->priority))
            continue;
        if (sx_counts_option(ranking, point, &option) && option.safe &&
            is_worth_its_wait(ranking, &option) && ends_within_its_limit(&option) &&
            (!known || (!sx_objective_is_better(*known, option.objective, SX_MAX_TRIAL_RATIO) &&
                        can_reach(ranking, option.candidate))))
            next = option;
    }
    return next;
}

struct sx_count_option sx_counts_next(const struct sx_ranking *ranking)
{
    return next_up_to(ranking, INFINITY, NULL);
}

/* What the work's own runs show: the best option, or with fewer CPUs one that is next to as good.
 */
static struct sx_count_option best_known(const struct sx_ranking *ranking,
                                         struct sx_count_option present, double max_cpus)
{
    const struct sx_scaling *scaling = &ranking->profile->scaling;
    struct sx_count_option best = present, chosen = present, option;

    for (int pass = 0; pass < 2; pass++) {
        for (int i = 0; i < scaling->count; i++) {
            const struct sx_scaling_point *point = &scaling->points[i];

            if (point->cpus < scaling->min_cpus ||
                point->cpus > fmin(scaling->max_cpus, max_cpus) ||
                !sx_counts_option(ranking, point, &option) || !option.safe ||
                (option.candidate->estimate.runs == 0 && point->runs == 0 &&
                 option.candidate != present.candidate))
                continue;
            if (!can_reach(ranking, option.candidate))
                continue;
            if (pass == 0 && sx_objective_is_better(option.objective, best.objective, 1))
                chosen = best = option;
            else if (pass == 1 && point->cpus < chosen.point->cpus &&
                     option.time_s <= SPARE_RATIO * best.time_s &&
                     !sx_objective_is_better(best.objective, option.objective, SPARE_RATIO))
                chosen = option;
        }
    }
    return chosen;
}

static bool is_spare(const struct sx_count_option *present, const struct sx_count_option *option)
{
    return option->point->cpus <= SPARE_SHARE * present->point->cpus &&
           option->time_s <= SX_SIGNIFICANT_RATIO * present->time_s;
}

/* More CPUs for each task of an array leave room for fewer tasks. A job that has run three times as
 * it is shows that its user wants no trials. */
struct sx_count_advice sx_counts_advise(const struct sx_ranking *ranking)
{
    const struct sx_job_request *request = ranking->request;
    const struct sx_scaling *scaling = &ranking->profile->scaling;
    const struct sx_candidate *type =
        sx_counts_may_change(ranking) && !request->partial ? present_type(ranking) : NULL;
    struct sx_count_advice advice = {SX_COUNT_KEEP};
    struct sx_count_option present;

    if (!type || !make_option(ranking, type, &type->point, &present))
        return advice;
    /* One count says nothing of another, which this run is about to measure. */
    if (!has_scaled(scaling) && own_cpus(ranking) != scaling->max_cpus)
        return advice;
    advice.option = best_known(ranking, present, *request->indexes ? own_cpus(ranking) : INFINITY);
    if (is_spare(&present, &advice.option))
        advice.reason = SX_COUNT_SPARE;
    else if (sx_objective_is_better(advice.option.objective, present.objective,
                                    SX_SIGNIFICANT_RATIO))
        advice.reason = SX_COUNT_BETTER;
    if (!scaling->may_explore || ranking->strong || *request->indexes ||
        request->resources.gpus > 0)
        return advice;

    bool spare = advice.reason == SX_COUNT_SPARE;
    struct sx_count_option next = next_up_to(
        ranking, spare ? SPARE_SHARE * own_cpus(ranking) : INFINITY, &advice.option.objective);

    if (next.candidate && (!spare || is_spare(&present, &next)))
        advice = (struct sx_count_advice){spare ? SX_COUNT_SPARE : SX_COUNT_TRIAL, next};
    return advice;
}

void sx_counts_add_prefer(const struct sx_ranking *ranking, const struct sx_candidate *candidate,
                          char *text, size_t size)
{
    const char *own = ranking->request->constraint;
    char features[MAX_FEATURES_TEXT], option[160];

    if (is_preferred(ranking, candidate) || !can_prefer(ranking, candidate, features))
        return;

    const char *quote = *own || strchr(features, '&') ? "'" : "";

    snprintf(option, sizeof(option), "--prefer=%s%.40s%s%s%s", quote, own, *own ? "&" : "",
             features, quote);
    sx_token_append(text, size, " ", sx_token_of(option));
}

static void add_count(char *text, size_t size, const char *name, double count)
{
    char option[48];

    snprintf(option, sizeof(option), "--%s=%.0f", name, count);
    sx_token_append(text, size, " ", sx_token_of(option));
}

void sx_counts_write_options(const struct sx_ranking *ranking, const struct sx_count_option *option,
                             bool may_prefer, char *text, size_t size)
{
    const struct sx_job_request *request = ranking->request;
    const struct sx_resources *own = &request->resources, *resized = &option->resources;
    bool by_nodes = ranking->profile->scaling.node_cpus > 0;
    double units = sx_resources_memory_units(resized);

    *text = '\0';
    if (may_prefer && (option->candidate->estimate.runs > 0 || option->point->runs > 0 ||
                       !isnan(option->point->priority)))
        sx_counts_add_prefer(ranking, option->candidate, text, size);
    if (option->point->cpus == own_cpus(ranking))
        return;
    if (by_nodes)
        add_count(text, size, "nodes", resized->nodes);
    if (by_nodes || has_tasks(request))
        add_count(text, size, "ntasks", resized->cpus / fmax(request->task_cpus, 1));
    else
        add_count(text, size, "cpus-per-task", resized->cpus);
    /* The job may have counted its tasks by the node. */
    if (!by_nodes && has_tasks(request) && option->nodes == 1)
        add_count(text, size, "ntasks-per-node", resized->cpus / fmax(request->task_cpus, 1));
    if (resized->time_limit_s > own->time_limit_s)
        sx_token_append(text, size, " ",
                        sx_token_of(sx_limit_time_option_exact(resized->time_limit_s).text));
    if (resized->memory_bytes / units > own->memory_bytes / sx_resources_memory_units(own) ||
        (!by_nodes && resized->cpus < own->cpus && resized->memory_bytes / units > 0)) {
        double bytes = SX_MEBIBYTE * ceil(resized->memory_bytes / units / SX_MEBIBYTE);

        sx_token_append(text, size, " ",
                        sx_token_of(sx_limit_memory_option_exact(bytes, resized->memory_per).text));
    }
}
