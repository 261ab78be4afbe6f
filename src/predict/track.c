#include "predict/track.h"

#include <math.h>

#include "common/array.h"

enum {
    MAX_SAMPLES = 4096,      /* of a kind */
    MAX_PLAIN_SAMPLES = 192, /* of a kind that is not run as an array */
    STRATA = 1024,
    MAX_VIEWS = 4, /* kept for a kind */
    MAX_DESKS = 16384,
};

struct sx_desk {
    struct sx_track *owner; /* or NULL */
    struct sx_view views[MAX_VIEWS];
    unsigned next_view;
};

static void clear_desk(struct sx_desk *desk)
{
    for (int i = 0; i < MAX_VIEWS; i++)
        sx_fit_destroy(desk->views[i].study.fit);
    if (desk->owner)
        desk->owner->desk = NULL;
    *desk = (struct sx_desk){0};
}

static void free_track(struct sx_track *track)
{
    if (track->desk)
        clear_desk(track->desk);
    free(track->samples);
    free(track);
}

void sx_tracks_clear(struct sx_tracks *all)
{
    SX_TABLE_FREE(all->table, free_track);
    for (int i = 0; i < all->desk_count; i++)
        free(all->desks[i]);
    free(all->desks);
    *all = (struct sx_tracks){0};
}

struct sx_track *sx_tracks_find(const struct sx_tracks *all, int64_t uid, int64_t kind)
{
    struct sx_track *track;
    __typeof__(track->key) wanted = {uid, kind};

    HASH_FIND(hh, all->table, &wanted, sizeof(wanted), track);
    return track;
}

void sx_tracks_remove(struct sx_tracks *all, struct sx_track *track)
{
    HASH_DEL(all->table, track);
    free_track(track);
}

static void keep_latest(struct sx_track *track, int keep)
{
    memmove(track->samples, track->samples + track->count - keep, keep * sizeof(*track->samples));
    track->count = keep;
}

void sx_track_trim(struct sx_track *track, int keep)
{
    track->learned += track->count;
    keep_latest(track, keep);
}

/* Makes room among a plain job's samples. The latest third stays. Of the others, those go first
 * that most later ones resemble in type and size, so that no type or size is forgotten. */
static void thin(struct sx_track *track, int keep)
{
    unsigned char seen[STRATA] = {0}, later[MAX_PLAIN_SAMPLES];
    int with_later[MAX_PLAIN_SAMPLES] = {0}, count = track->count, most = count - 1, kept = 0;
    int surplus = count - keep;

    for (int i = count - 1; i >= 0; i--) {
        const struct sx_sample *sample = &track->samples[i];
        int size = isnan(sample->log_size) ? 0 : (int)sample->log_size;
        int similar = seen[((unsigned)sample->type * 41 + (unsigned)size) % STRATA]++;

        later[i] = (unsigned char)(i >= count - count / 3 ? 0 : similar);
        with_later[later[i]]++;
    }
    while (with_later[most] < surplus)
        surplus -= with_later[most--];
    for (int i = 0; i < count; i++)
        if (later[i] < most || (later[i] == most && surplus-- <= 0))
            track->samples[kept++] = track->samples[i];
    track->count = kept;
}

struct sx_track *sx_tracks_add(struct sx_tracks *all, int64_t uid, int64_t kind,
                               struct sx_sample sample)
{
    struct sx_track *track = sx_tracks_find(all, uid, kind), *fresh = NULL;

    if (!track && !(track = fresh = calloc(1, sizeof(*track))))
        return NULL;
    if (sample.run && track->count >= MAX_SAMPLES) {
        keep_latest(track, MAX_SAMPLES - MAX_SAMPLES / 8);
    } else if (!sample.run && track->count >= MAX_PLAIN_SAMPLES) {
        keep_latest(track, MAX_PLAIN_SAMPLES);
        thin(track, MAX_PLAIN_SAMPLES - MAX_PLAIN_SAMPLES / 8);
    }
    if (!SX_PUSH(track->samples, track->count)) {
        free(fresh);
        return NULL;
    }
    track->samples[track->count - 1] = sample;
    track->travelled |= sample.type != track->samples[0].type;
    track->learned++;
    if (fresh) {
        fresh->key.uid = uid;
        fresh->key.kind = kind;
        HASH_ADD(hh, all->table, key, sizeof(fresh->key), fresh);
        if (!SX_TABLE_ADDED(fresh)) {
            free_track(fresh);
            return NULL;
        }
    }
    return track;
}

/* An array's tasks come by the thousand, but each plain job may be the one that shows a change. */
bool sx_track_is_as_at(const struct sx_track *track, long learned)
{
    return track->learned - learned <=
           (track->samples[track->count - 1].run ? track->count / 64 : 0);
}

/* Keeps the samples that have a size, if there are any. */
static int keep_sized(struct sx_sample *samples, int count)
{
    int kept = 0;

    for (int i = 0; i < count; i++)
        if (!isnan(samples[i].log_size))
            samples[kept++] = samples[i];
    return kept > 0 ? kept : count;
}

/* Keeps the samples of the variant, if it has run before this run. */
static int keep_variant(struct sx_sample *samples, int count, int64_t variant, uint32_t run)
{
    bool seen = false;
    int kept = 0;

    for (int i = 0; i < count; i++)
        seen |= samples[i].variant == variant && (!run || samples[i].run != run);
    for (int i = 0; seen && i < count; i++)
        if (samples[i].variant == variant)
            samples[kept++] = samples[i];
    return seen ? kept : count;
}

/* A job that has run before exactly as it is now is judged by those runs alone. That keeps apart
 * two jobs that differ only in a number. A plain job with a size needs the others for its slope. */
static void make_view(struct sx_view *view, const struct sx_track *track, struct sx_setting setting)
{
    struct sx_sample *samples = SX_NEW(samples, track->count);
    int count = track->count;

    if (!samples)
        return;
    memcpy(samples, track->samples, count * sizeof(*samples));
    if (setting.sized)
        count = keep_sized(samples, count);
    setting.sized &= !isnan(samples[0].log_size);
    if (view->variant && (!setting.sized || view->run))
        count = keep_variant(samples, count, view->variant, view->run);
    view->samples = count;
    view->only_run = samples[0].run;
    for (int i = 0; i < count; i++)
        view->only_run = samples[i].run == view->only_run ? view->only_run : 0;
    view->study = sx_study(samples, count, &setting);
    free(samples);
}

static struct sx_desk *take_desk(struct sx_tracks *all, struct sx_track *track)
{
    struct sx_desk *desk;

    if (all->desk_count == MAX_DESKS) {
        clear_desk(desk = all->desks[all->next_desk]);
        all->next_desk = (all->next_desk + 1) % MAX_DESKS;
    } else if (SX_NEW(desk, 1) && sx_array_push(&all->desks, &all->desk_count, sizeof(void *))) {
        all->desks[all->desk_count - 1] = desk;
    } else {
        free(desk);
        return NULL;
    }
    desk->owner = track;
    return track->desk = desk;
}

const struct sx_view *sx_tracks_view(struct sx_tracks *all, struct sx_track *track,
                                     const struct sx_sample *task, struct sx_setting setting,
                                     long epoch)
{
    struct sx_desk *desk = track->desk ? track->desk : take_desk(all, track);

    if (!desk)
        return NULL;

    struct sx_view *view = desk->views;

    while (view < desk->views + MAX_VIEWS &&
           !(view->study.fit && view->variant == task->variant && view->run == task->run &&
             view->sized == setting.sized))
        view++;
    if (view == desk->views + MAX_VIEWS)
        view = &desk->views[desk->next_view++ % MAX_VIEWS];
    else if (sx_track_is_as_at(track, view->learned) && view->epoch == epoch)
        return view;
    sx_fit_destroy(view->study.fit);
    *view = (struct sx_view){task->variant, task->run, setting.sized, .learned = track->learned,
                             .epoch = epoch};
    make_view(view, track, setting);
    return view->study.fit ? view : NULL;
}
