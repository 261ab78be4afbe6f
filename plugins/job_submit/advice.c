#include "plugins/job_submit/advice.h"

#include <math.h>
#include <stdlib.h>

#include "common/array.h"
#include "common/sizes.h"
#include "counsel/indexes.h"
#include "counsel/words.h"
#include "plugins/job_submit/recent.h"
#include "plugins/job_submit/shelf.h"
#include "plugins/job_submit/steer.h"

static double largest_input(const char *text, const char *indexes)
{
    struct sx_sizes sizes = {0};
    double largest = NAN;

    if (text && strlen(text) <= SX_MAX_SIZES_TEXT && sx_sizes_decode(text, &sizes) == 0)
        largest = sx_index_list_largest_input(indexes, &sizes);
    free(sizes.items);
    return largest;
}

/* Trials are counted in the dossier of all the kind's variants. Without it, there is none. */
static struct sx_steering steer(job_desc_msg_t *job, const struct sx_ruling *ruling,
                                struct sx_shelf *shelf, struct sx_request *request,
                                struct sx_dossier *counter)
{
    struct sx_steering steering = {.trials = shelf->trials};

    if (counter && counter->trials < shelf->trials &&
        (steering.target = sx_ruling_trial(ruling, sx_steer_reaches, request))) {
        steering.trial = ++counter->trials;
        sx_shelf_report_trial(counter->key);
    } else if (ruling->matters) {
        steering.target = sx_ruling_best(ruling, sx_steer_reaches, request);
    }
    if (steering.target && (steering.trial || sx_steer_helps(ruling, steering.target))) {
        sx_steer_apply(job, ruling, steering.target, request);
        /* The jobs that follow before the next snapshot find less room. */
        shelf->berths[steering.target->berth - shelf->berths].spare_cpus -= request->wish.cpus;
    } else {
        steering.target = NULL;
    }
    return steering;
}

/* Until it ends, the next submission is not sent to try the same type. */
static void note_trial(struct sx_dossier *dossier, const struct sx_option *target)
{
    for (int i = 0; i < dossier->count; i++)
        dossier->showings[i].on_trial |= dossier->showings[i].type == target->berth->type;
}

/* The job's own variant, or else its kind, or else the jobs of its name. */
static struct sx_dossier *find_dossier(uint32_t uid, const struct sx_kind *kind)
{
    const struct sx_dossier_key keys[] = {
        {uid, kind->key, kind->variant}, {uid, kind->key}, {uid, kind->family}};
    struct sx_dossier *dossier = NULL;

    for (int i = 0; !dossier && i < SX_COUNT(keys); i++)
        dossier = sx_shelf_find(keys[i]);
    return dossier;
}

/* Snakemake would take advice for the job's id, so a site's setting does not reach it. */
static bool may_print(const struct sx_asker *asker, const struct sx_shelf *shelf,
                      struct sx_recent *recent)
{
    if (asker->print == SX_PRINT_ALWAYS || asker->print == SX_PRINT_NEVER)
        return asker->print == SX_PRINT_ALWAYS;
    if (asker->print == SX_PRINT_TERMINAL)
        return !sx_recent_was_advised(recent);
    return shelf->always_print && !asker->kind->unattended;
}

static void consult(job_desc_msg_t *job, struct sx_request *request, const struct sx_asker *asker,
                    struct sx_shelf *shelf, char text[SX_ADVICE_TEXT])
{
    const struct sx_kind *kind = asker->kind;
    int mode = asker->mode < 0 ? (int)shelf->mode : asker->mode;
    struct sx_dossier *dossier = find_dossier(job->user_id, kind);
    struct sx_recent *recent = sx_recent_find(job->user_id, kind->key);
    struct sx_wish *wish = &request->wish;
    bool prints = (mode != SX_SUBMIT_OFF || asker->print == SX_PRINT_ALWAYS) &&
                  may_print(asker, shelf, recent) && !sx_request_is_invalid(job);
    bool steers = mode == SX_SUBMIT_APPLY && !*wish->indexes && !wish->dependent;
    struct sx_steering steering = {0};
    struct sx_ruling ruling;

    wish->burst = sx_recent_count(recent, job);
    if (!dossier || (!prints && !steers))
        return;
    sx_ruling_make(&ruling, dossier, shelf->berths, shelf->berth_count, wish, shelf->aim);
    if (steers && ruling.best)
        steering = steer(job, &ruling, shelf, request,
                         kind->unattended && asker->mode < 0
                             ? NULL
                             : sx_shelf_find((struct sx_dossier_key){job->user_id, kind->key}));
    if (steering.trial)
        note_trial(dossier, steering.target);
    if (prints && sx_words_message(&ruling, &steering, text) && asker->print == SX_PRINT_TERMINAL)
        sx_recent_note_advice(recent, job);
}

void sx_advice_give(job_desc_msg_t *job, struct sx_request *request, const struct sx_asker *asker,
                    char **message)
{
    char text[SX_ADVICE_TEXT] = "";
    struct sx_wish *wish = &request->wish;

    if (!asker->kind->key || job->het_job_offset != NO_VAL || (job->bitflags & CRON_JOB))
        return;
    wish->deadline = asker->deadline > 0 ? (double)asker->deadline : NAN;
    wish->size = largest_input(asker->sizes, wish->indexes);
    wish->opaque = asker->kind->opaque;
    sx_shelf_report_request((struct sx_dossier_key){job->user_id, .variant = asker->kind->variant},
                            get_next_job_id(true), wish);

    struct sx_shelf *shelf = sx_shelf_open();

    if (!shelf)
        return;
    consult(job, request, asker, shelf, text);
    sx_shelf_close();
    if (*text && message)
        xstrfmtcat(*message, "%s%s", *message ? "\n" : "", text);
}
