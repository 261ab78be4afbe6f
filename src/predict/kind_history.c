#include "predict/kind_history.h"

#include <math.h>
#include <utlist.h>

#include "common/array.h"

enum {
    MAX_SAMPLES = 4096,      /* of a kind */
    MAX_PLAIN_SAMPLES = 192, /* of a kind that is not run as an array */
    STRATA = 1024,
    MAX_BYTES = 64 << 20, /* of all kinds' views, but for the one in use */
};

struct sx_kind_cache_entry {
    struct sx_kind_cache_entry *prev, *next;
    struct sx_kind_history *owner;
    struct sx_fit_cache *views;
    size_t bytes;        /* as last counted */
    long learned, epoch; /* the kind's and the pool's, when they were made */
};

static void clear_desk(struct sx_kind_histories *all, struct sx_kind_cache_entry *desk)
{
    DL_DELETE(all->desks, desk);
    all->bytes -= desk->bytes;
    desk->owner->desk = NULL;
    sx_fit_cache_destroy(desk->views);
    free(desk);
}

static void free_track(struct sx_kind_history *track)
{
    free(track->samples);
    free(track);
}

void sx_kind_histories_clear(struct sx_kind_histories *all)
{
    while (all->desks)
        clear_desk(all, all->desks);
    SX_HASHTAB_FREE(all->table, free_track);
    *all = (struct sx_kind_histories){0};
}

struct sx_kind_history *sx_kind_histories_find(const struct sx_kind_histories *all, int64_t uid,
                                               int64_t kind)
{
    struct sx_kind_history *track;
    __typeof__(track->key) wanted = {uid, kind};

    HASH_FIND(hh, all->table, &wanted, sizeof(wanted), track);
    return track;
}

void sx_kind_histories_remove(struct sx_kind_histories *all, struct sx_kind_history *track)
{
    if (track->desk)
        clear_desk(all, track->desk);
    HASH_DEL(all->table, track);
    free_track(track);
}

static void keep_latest(struct sx_kind_history *track, int keep)
{
    memmove(track->samples, track->samples + track->count - keep, keep * sizeof(*track->samples));
    track->count = keep;
}

void sx_kind_history_trim(struct sx_kind_history *track, int keep)
{
    track->learned += track->count;
    keep_latest(track, keep);
}

/* Makes room among a plain job's samples. The latest third stays. Of the others, those go first
 * that most later ones resemble in type and size, so that no type or size is forgotten. */
static void thin(struct sx_kind_history *track, int keep)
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
static void insert(struct sx_kind_history *track, struct sx_sample sample)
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

struct sx_kind_history *sx_kind_histories_add(struct sx_kind_histories *all, int64_t uid,
                                              int64_t kind, struct sx_sample sample)
{
    struct sx_kind_history *track = sx_kind_histories_find(all, uid, kind), *fresh = NULL;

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
        if (!SX_HASHTAB_ADDED(fresh)) {
            free_track(fresh);
            return NULL;
        }
    }
    return track;
}

/* An array's tasks come by the thousand, but each plain job may be the one that shows a change. */
bool sx_kind_history_is_current(const struct sx_kind_history *track, long learned)
{
    return track->learned - learned <=
           (track->samples[track->count - 1].run ? track->count / 64 : 0);
}

/* A few tasks are no news to their kind, but may be much of what is known of their variant. */
static bool is_fresh(const struct sx_kind_cache_entry *desk, int64_t variant, long epoch)
{
    const struct sx_kind_history *track = desk->owner;
    int news = 0;

    if (desk->epoch != epoch || !sx_kind_history_is_current(track, desk->learned))
        return false;
    for (long back = track->learned - desk->learned; back > 0; back--)
        news += track->samples[track->count - back].variant == variant;
    return news == 0 || news <= sx_fit_cache_count_variant(desk->views, variant) / 8;
}

static struct sx_kind_cache_entry *make_desk(struct sx_kind_histories *all,
                                             struct sx_kind_history *track,
                                             struct sx_fit_prior setting, long epoch)
{
    struct sx_kind_cache_entry *desk = SX_NEW(desk, 1);

    if (!desk)
        return NULL;
    setting.opaque = track->opaque;
    *desk = (struct sx_kind_cache_entry){.owner = track, .learned = track->learned, .epoch = epoch};
    if (!(desk->views = sx_fit_cache_create(track->samples, track->count, &setting, &all->fits))) {
        free(desk);
        return NULL;
    }
    return track->desk = desk;
}

/* Only the views that were last handed out can have grown. */
static void count_bytes(struct sx_kind_histories *all)
{
    struct sx_kind_cache_entry *last = all->desks ? all->desks->prev : NULL;

    if (!last)
        return;
    all->bytes -= last->bytes;
    last->bytes = sizeof(*last) + sx_fit_cache_bytes(last->views);
    all->bytes += last->bytes;
}

struct sx_fit_cache *sx_kind_histories_fits(struct sx_kind_histories *all,
                                            struct sx_kind_history *track, int64_t variant,
                                            const struct sx_fit_prior *setting, long epoch)
{
    count_bytes(all);

    struct sx_kind_cache_entry *desk = track->desk;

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
