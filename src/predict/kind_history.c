#include "predict/kind_history.h"

#include <math.h>
#include <utlist.h>

#include "common/array.h"

enum {
    MAX_SAMPLES = 4096,      /* of a kind */
    MAX_PLAIN_SAMPLES = 192, /* of a kind that is not run as an array */
    STRATA = 1024,
    MAX_BYTES = 64 << 20, /* of all cached fits, but for those in use */
};

struct sx_kind_cache_entry {
    struct sx_kind_cache_entry *prev, *next;
    struct sx_kind_history *owner;
    struct sx_fit_cache *cache;
    size_t bytes;        /* as last counted */
    long version, epoch; /* of the history and of the pooled effects, when it was made */
};

static void evict(struct sx_kind_histories *all, struct sx_kind_cache_entry *entry)
{
    DL_DELETE(all->lru, entry);
    all->bytes -= entry->bytes;
    entry->owner->entry = NULL;
    sx_fit_cache_destroy(entry->cache);
    free(entry);
}

static void free_history(struct sx_kind_history *history)
{
    free(history->samples);
    free(history);
}

void sx_kind_histories_clear(struct sx_kind_histories *all)
{
    while (all->lru)
        evict(all, all->lru);
    SX_HASHTAB_FREE(all->table, free_history);
    *all = (struct sx_kind_histories){0};
}

struct sx_kind_history *sx_kind_histories_find(const struct sx_kind_histories *all, int64_t uid,
                                               int64_t kind)
{
    struct sx_kind_history *history;
    __typeof__(history->key) wanted = {uid, kind};

    HASH_FIND(hh, all->table, &wanted, sizeof(wanted), history);
    return history;
}

void sx_kind_histories_remove(struct sx_kind_histories *all, struct sx_kind_history *history)
{
    if (history->entry)
        evict(all, history->entry);
    HASH_DEL(all->table, history);
    free_history(history);
}

static void keep_latest(struct sx_kind_history *history, int keep)
{
    memmove(history->samples, history->samples + history->count - keep,
            keep * sizeof(*history->samples));
    history->count = keep;
}

void sx_kind_history_trim(struct sx_kind_history *history, int keep)
{
    history->version += history->count;
    keep_latest(history, keep);
}

/* Stratified thinning of a plain job's samples, by type, size and CPUs. The latest third stays. Of
 * the others, those with the most later samples in their stratum go first, so that no stratum is
 * lost. */
static void thin(struct sx_kind_history *history, int keep)
{
    unsigned char seen[STRATA] = {0}, later[MAX_PLAIN_SAMPLES];
    int with_later[MAX_PLAIN_SAMPLES] = {0}, count = history->count, cutoff = count - 1, kept = 0;
    int surplus = count - keep;

    for (int i = count - 1; i >= 0; i--) {
        const struct sx_sample *sample = &history->samples[i];
        int size = isnan(sample->log_size) ? 0 : (int)sample->log_size;
        int cpus = (int)(2 * fmaxf(sample->log_count[SX_COUNT_CPUS], 0));
        int similar =
            seen[((unsigned)sample->type * 41 + (unsigned)size + (unsigned)cpus * 211) % STRATA]++;

        later[i] = (unsigned char)(i >= count - count / 3 ? 0 : similar);
        with_later[later[i]]++;
    }
    while (with_later[cutoff] < surplus)
        surplus -= with_later[cutoff--];
    for (int i = 0; i < count; i++)
        if (later[i] < cutoff || (later[i] == cutoff && surplus-- <= 0))
            history->samples[kept++] = history->samples[i];
    history->count = kept;
}

/* Inserts by end time, using the spare element at the end. Imports and accounting bring old
 * samples. */
static void insert(struct sx_kind_history *history, struct sx_sample sample)
{
    int last = history->count - 1, low = 0, at = last;

    if (last == 0 || history->samples[last - 1].end_time <= sample.end_time)
        low = last;
    while (low < at) {
        int middle = (low + at) / 2;

        if (history->samples[middle].end_time <= sample.end_time)
            low = middle + 1;
        else
            at = middle;
    }
    memmove(history->samples + at + 1, history->samples + at, (last - at) * sizeof(sample));
    history->samples[at] = sample;
}

struct sx_kind_history *sx_kind_histories_add(struct sx_kind_histories *all, int64_t uid,
                                              int64_t kind, struct sx_sample sample)
{
    struct sx_kind_history *history = sx_kind_histories_find(all, uid, kind), *created = NULL;

    if (!history && !(history = created = calloc(1, sizeof(*history))))
        return NULL;
    if (sample.array_id && history->count >= MAX_SAMPLES) {
        keep_latest(history, MAX_SAMPLES - MAX_SAMPLES / 8);
    } else if (!sample.array_id && history->count >= MAX_PLAIN_SAMPLES) {
        keep_latest(history, MAX_PLAIN_SAMPLES);
        thin(history, MAX_PLAIN_SAMPLES - MAX_PLAIN_SAMPLES / 8);
    }
    if (!SX_PUSH(history->samples, history->count)) {
        free(created);
        return NULL;
    }
    history->multi_type |= !created && sample.type != history->samples[0].type;
    insert(history, sample);
    history->version++;
    if (created) {
        created->key.uid = uid;
        created->key.kind = kind;
        HASH_ADD(hh, all->table, key, sizeof(created->key), created);
        if (!SX_HASHTAB_ADDED(created)) {
            free_history(created);
            return NULL;
        }
    }
    return history;
}

/* An array's tasks come by the thousand, but each plain job may be the one that shows a change. */
bool sx_kind_history_is_current(const struct sx_kind_history *history, long version)
{
    return history->version - version <=
           (history->samples[history->count - 1].array_id ? history->count / 64 : 0);
}

/* A few new tasks hardly change their kind's fit, but may be most of their variant's samples. */
static bool is_fresh(const struct sx_kind_cache_entry *entry, int64_t exact_hash, long epoch)
{
    const struct sx_kind_history *history = entry->owner;
    int added = 0;

    if (entry->epoch != epoch || !sx_kind_history_is_current(history, entry->version))
        return false;
    for (long back = history->version - entry->version; back > 0; back--)
        added += history->samples[history->count - back].exact_hash == exact_hash;
    return added == 0 || added <= sx_fit_cache_count_variant(entry->cache, exact_hash) / 8;
}

static struct sx_kind_cache_entry *make_entry(struct sx_kind_histories *all,
                                              struct sx_kind_history *history,
                                              struct sx_fit_prior prior, long epoch)
{
    struct sx_kind_cache_entry *entry = SX_NEW(entry, 1);

    if (!entry)
        return NULL;
    prior.name_only = history->name_only;
    *entry =
        (struct sx_kind_cache_entry){.owner = history, .version = history->version, .epoch = epoch};
    if (!(entry->cache =
              sx_fit_cache_create(history->samples, history->count, &prior, &all->fit_count))) {
        free(entry);
        return NULL;
    }
    return history->entry = entry;
}

/* Only the cache that was last handed out can have grown. */
static void count_bytes(struct sx_kind_histories *all)
{
    struct sx_kind_cache_entry *last = all->lru ? all->lru->prev : NULL;

    if (!last)
        return;
    all->bytes -= last->bytes;
    last->bytes = sizeof(*last) + sx_fit_cache_bytes(last->cache);
    all->bytes += last->bytes;
}

struct sx_fit_cache *sx_kind_histories_fits(struct sx_kind_histories *all,
                                            struct sx_kind_history *history, int64_t exact_hash,
                                            const struct sx_fit_prior *prior, long epoch)
{
    count_bytes(all);

    struct sx_kind_cache_entry *entry = history->entry;

    if (entry && is_fresh(entry, exact_hash, epoch)) {
        DL_DELETE(all->lru, entry);
    } else {
        if (entry)
            evict(all, entry);
        if (!(entry = make_entry(all, history, *prior, epoch)))
            return NULL;
    }
    while (all->lru && all->bytes > MAX_BYTES)
        evict(all, all->lru);
    DL_APPEND(all->lru, entry);
    return entry->cache;
}
