#include "plugins/job_submit/advice.h"

#include <math.h>
#include <stdlib.h>

#include "common/array.h"
#include "common/sizes.h"
#include "counsel/words.h"
#include "plugins/common/mark.h"
#include "plugins/job_submit/shelf.h"
#include "plugins/job_submit/steer.h"

static double largest_input(const char *text)
{
    struct sx_sizes sizes = {0};
    double largest = NAN;

    if (text && strlen(text) <= SX_MAX_SIZES_TEXT && sx_sizes_decode(text, &sizes) == 0)
        for (int i = 0; i < sizes.count; i++)
            largest = fmax(largest, sizes.items[i].bytes);
    free(sizes.items);
    return largest;
}

/* Trials are counted in the dossier of all the kind's variants. Where it is missing, or nobody
 * would read of the trial, there is none. */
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

static void consult(job_desc_msg_t *job, const struct sx_asker *asker, struct sx_shelf *shelf,
                    char text[SX_ADVICE_TEXT])
{
    const struct sx_kind *kind = asker->kind;
    int mode = asker->mode < 0 ? (int)shelf->mode : asker->mode;
    bool silent = kind->unattended && asker->mode < 0, linked = asker->flags & SX_MARK_LINKED;
    struct sx_dossier *all = sx_shelf_find((struct sx_dossier_key){job->user_id, kind->key}),
                      *dossier;
    struct sx_steering steering = {.planned = linked && (asker->flags & SX_MARK_PLANNED)};
    struct sx_request request;
    struct sx_ruling ruling;

    if (!(dossier =
              sx_shelf_find((struct sx_dossier_key){job->user_id, kind->key, kind->variant})) &&
        !(dossier = all))
        dossier = sx_shelf_find((struct sx_dossier_key){job->user_id, kind->family});
    if (!dossier || (mode != SX_SUBMIT_ADVISE && mode != SX_SUBMIT_APPLY))
        return;
    sx_request_read(&request, job);
    request.wish.deadline = asker->deadline > 0 ? (double)asker->deadline : NAN;
    request.wish.size = largest_input(asker->sizes);
    sx_ruling_make(&ruling, dossier, shelf->berths, shelf->berth_count, &request.wish, shelf->aim);
    if (mode == SX_SUBMIT_APPLY && !linked && ruling.best)
        steering = steer(job, &ruling, shelf, &request, silent ? NULL : all);
    if (steering.trial)
        note_trial(dossier, steering.target);
    if (!silent)
        sx_words_message(&ruling, &steering, text);
}

void sx_advice_give(job_desc_msg_t *job, const struct sx_asker *asker, char **message)
{
    char text[SX_ADVICE_TEXT] = "";
    bool eligible =
        asker->kind->key && job->het_job_offset == NO_VAL && !(job->bitflags & CRON_JOB);
    struct sx_shelf *shelf = eligible ? sx_shelf_open() : NULL;

    if (!shelf)
        return;
    consult(job, asker, shelf, text);
    sx_shelf_close();
    if (*text && message)
        xstrfmtcat(*message, "%s%s", *message ? "\n" : "", text);
}
