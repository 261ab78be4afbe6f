#include "predict/track.h"

#include <math.h>
#include <utlist.h>

#include "common/array.h"

enum {
    MAX_SAMPLES = 4096,      /* of a kind */
    MAX_PLAIN_SAMPLES = 192, /* of a kind that is not run as an array */
    STRATA = 1024,
    MAX_BYTES = 64 << 20, /* of all kinds' views, but for the one in use */
};

struct sx_desk {
    struct sx_desk *prev, *next;
    struct sx_track *owner;
    struct sx_views *views;
    size_t bytes;        /* as last counted */
    long learned, epoch; /* the kind's and the pool's, when they were made */
};

static void clear_desk(struct sx_tracks *all, struct sx_desk *desk)
{
    DL_DELETE(all->desks, desk);
    all->bytes -= desk->bytes;
    desk->owner->desk = NULL;
    sx_views_destroy(desk->views);
    free(desk);
}

static void free_track(struct sx_track *track)
{
    free(track->samples);
    free(track);
}

void sx_tracks_clear(struct sx_tracks *all)
{
    while (all->desks)
        clear_desk(all, all->desks);
    SX_TABLE_FREE(all->table, free_track);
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
    if (track->desk)
        clear_desk(all, track->desk);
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

/* Puts the sample in its place, using the room at the end. Imports and accounting bring old ones.
 */
static void insert(struct sx_track *track, struct sx_sample sample)
{
    int last = track->count - 1, low = 0, at = last;

    if (last == 0 || track->samples[last - 1].ended <= sample.ended)
        low = last;
    while (low < at) {
        int middle = (low + at) / 2;

        if (track->samples[middle].ended <= sample.ended)
            low = middle + 1;
        else
            at = middle;
    }
    memmove(track->samples + at + 1, track->samples + at, (last - at) * sizeof(sample));
    track->samples[at] = sample;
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
    track->travelled |= !fresh && sample.type != track->samples[0].type;
    insert(track, sample);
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

/* A few tasks are no news to their kind, but may be much of what is known of their variant. */
static bool is_fresh(const struct sx_desk *desk, int64_t variant, long epoch)
{
    const struct sx_track *track = desk->owner;
    int news = 0;

    if (desk->epoch != epoch || !sx_track_is_as_at(track, desk->learned))
        return false;
    for (long back = track->learned - desk->learned; back > 0; back--)
        news += track->samples[track->count - back].variant == variant;
    return news == 0 || news <= sx_views_count_variant(desk->views, variant) / 8;
}

static struct sx_desk *make_desk(struct sx_tracks *all, struct sx_track *track,
                                 struct sx_setting setting, long epoch)
{
    struct sx_desk *desk = SX_NEW(desk, 1);

    if (!desk)
        return NULL;
    setting.opaque = track->opaque;
    *desk = (struct sx_desk){.owner = track, .learned = track->learned, .epoch = epoch};
    if (!(desk->views = sx_views_create(track->samples, track->count, &setting, &all->fits))) {
        free(desk);
        return NULL;
    }
    return track->desk = desk;
}

/* Only the views that were last handed out can have grown. */
static void count_bytes(struct sx_tracks *all)
{
    struct sx_desk *last = all->desks ? all->desks->prev : NULL;

    if (!last)
        return;
    all->bytes -= last->bytes;
    last->bytes = sizeof(*last) + sx_views_bytes(last->views);
    all->bytes += last->bytes;
}

struct sx_views *sx_tracks_views(struct sx_tracks *all, struct sx_track *track, int64_t variant,
                                 const struct sx_setting *setting, long epoch)
{
    count_bytes(all);

    struct sx_desk *desk = track->desk;

    if (desk && is_fresh(desk, variant, epoch)) {
        DL_DELETE(all->desks, desk);
    } else {
        if (desk)
            clear_desk(all, desk);
        if (!(desk = make_desk(all, track, *setting, epoch)))
            return NULL;
    }
    while (all->desks && all->bytes > MAX_BYTES)
        clear_desk(all, all->desks);
    DL_APPEND(all->desks, desk);
    return desk->views;
}
