#include "plugins/job_submit/advice.h"

#include <math.h>
#include <stdlib.h>

#include "common/array.h"
#include "job/input_sizes.h"
#include "advice/indexes.h"
#include "advice/message.h"
#include "plugins/job_submit/recent.h"
#include "plugins/job_submit/advice_cache.h"
#include "plugins/job_submit/prefer.h"

static double largest_input(const char *text, const char *indexes)
{
    struct sx_input_sizes sizes = {0};
    double largest = NAN;

    if (text && strlen(text) <= SX_INPUT_SIZES_MAX_TEXT && sx_input_sizes_decode(text, &sizes) == 0)
        largest = sx_index_list_largest_input(indexes, &sizes);
    free(sizes.items);
    return largest;
}

/* Trials are counted in the dossier of all the kind's variants. Without it, there is none. */
static struct sx_advice_action steer(job_desc_msg_t *job, const struct sx_ranking *ranking,
                                     struct sx_advice_cache *cache,
                                     struct sx_submit_request *request,
                                     struct sx_kind_profile *counter)
{
    struct sx_advice_action action = {.max_explorations = cache->max_explorations};

    if (counter && counter->explorations < cache->max_explorations &&
        (action.target = sx_ranking_explore(ranking, sx_prefer_reaches, request))) {
        action.exploration = ++counter->explorations;
        sx_advice_cache_report_exploration(counter->key);
    } else if (ranking->significant) {
        action.target = sx_ranking_best(ranking, sx_prefer_reaches, request);
    }
    if (action.target && (action.exploration || sx_prefer_helps(ranking, action.target))) {
        sx_prefer_apply(job, ranking, action.target, request);
        /* The jobs that follow before the next snapshot find less room. */
        cache->groups[action.target->group - cache->groups].total_free_cpus -= request->job.cpus;
    } else {
        action.target = NULL;
    }
    return action;
}

/* Until it ends, the next submission is not sent to try the same type. */
static void note_trial(struct sx_kind_profile *profile, const struct sx_candidate *target)
{
    for (int i = 0; i < profile->count; i++)
        profile->estimates[i].exploring |= profile->estimates[i].type == target->group->type;
}

/* The job's own variant, or else its kind, or else the jobs of its name. */
static struct sx_kind_profile *find_dossier(uint32_t uid, const struct sx_kind *kind)
{
    const struct sx_profile_key keys[] = {
        {uid, kind->key, kind->exact_hash}, {uid, kind->key}, {uid, kind->name_hash}};
    struct sx_kind_profile *profile = NULL;

    for (int i = 0; !profile && i < SX_COUNT(keys); i++)
        profile = sx_advice_cache_find(keys[i]);
    return profile;
}

/* Snakemake would take advice for the job's id, so a site's setting does not reach it. */
static bool may_print(const struct sx_submit_opts *opts, const struct sx_advice_cache *cache,
                      struct sx_recent *recent)
{
    if (opts->print == SX_PRINT_ALWAYS || opts->print == SX_PRINT_NEVER)
        return opts->print == SX_PRINT_ALWAYS;
    if (opts->print == SX_PRINT_TERMINAL)
        return !sx_recent_was_advised(recent);
    return cache->always_print && !opts->kind->unattended;
}

static void consult(job_desc_msg_t *job, struct sx_submit_request *request,
                    const struct sx_submit_opts *opts, struct sx_advice_cache *cache,
                    char text[SX_MAX_ADVICE_TEXT])
{
    const struct sx_kind *kind = opts->kind;
    int mode = opts->mode < 0 ? (int)cache->mode : opts->mode;
    struct sx_kind_profile *profile = find_dossier(job->user_id, kind);
    struct sx_recent *recent = sx_recent_find(job->user_id, kind->key);
    struct sx_job_request *wish = &request->job;
    bool prints = (mode != SX_SUBMIT_OFF || opts->print == SX_PRINT_ALWAYS) &&
                  may_print(opts, cache, recent) && !sx_submit_request_is_invalid(job);
    bool steers = mode == SX_SUBMIT_APPLY && !*wish->indexes && !wish->dependent;
    struct sx_advice_action action = {0};
    struct sx_ranking ranking;

    wish->burst = sx_recent_count(recent, job);
    if (!profile || (!prints && !steers))
        return;
    sx_ranking_make(&ranking, profile, cache->groups, cache->group_count, wish, cache->aim);
    if (steers && ranking.best)
        action =
            steer(job, &ranking, cache, request,
                  kind->unattended && opts->mode < 0
                      ? NULL
                      : sx_advice_cache_find((struct sx_profile_key){job->user_id, kind->key}));
    if (action.exploration)
        note_trial(profile, action.target);
    if (prints && sx_advice_message(&ranking, &action, text) && opts->print == SX_PRINT_TERMINAL)
        sx_recent_note_advice(recent, job);
}

void sx_advice_give(job_desc_msg_t *job, struct sx_submit_request *request,
                    const struct sx_submit_opts *opts, char **message)
{
    char text[SX_MAX_ADVICE_TEXT] = "";
    struct sx_job_request *wish = &request->job;

    if (!opts->kind->key || job->het_job_offset != NO_VAL || (job->bitflags & CRON_JOB))
        return;
    wish->deadline_s = opts->deadline > 0 ? (double)opts->deadline : NAN;
    wish->input_bytes = largest_input(opts->sizes, wish->indexes);
    wish->opaque = opts->kind->opaque;
    sx_advice_cache_report_request(
        (struct sx_profile_key){job->user_id, .exact_hash = opts->kind->exact_hash},
        get_next_job_id(true), wish);

    struct sx_advice_cache *cache = sx_advice_cache_lock();

    if (!cache)
        return;
    consult(job, request, opts, cache, text);
    sx_advice_cache_unlock();
    if (*text && message)
        xstrfmtcat(*message, "%s%s", *message ? "\n" : "", text);
}
