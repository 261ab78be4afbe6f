#include "advice/profile_cache.h"

#include <utlist.h>
#include <zlib.h>

#include "common/array.h"
#include "common/hashtab.h"
#include "common/limit.h"
#include "job/storage.h"

enum {
    MAX_BYTES = 512 << 20,
    MAX_TEXT = 1 << 20
};

struct sx_profile_entry {
    UT_hash_handle hh;
    struct sx_profile_key key;
    struct sx_kind_profile *profile;      /* NULL while it is not unpacked */
    struct sx_profile_entry *prev, *next; /* among those that are */
    int explorations;                     /* counted in an unpacked profile that is gone */
    uLong text_size, packed_size;
    Bytef packed[];
};

struct sx_profile_entry *sx_profile_entry_create(const json_object *object)
{
    const char *text = sx_json_string(object, "text", "");
    uLong text_size = strlen(text) + 1, size = compressBound(text_size);
    Bytef *packed = text_size <= MAX_TEXT ? malloc(size) : NULL;
    struct sx_profile_entry *entry = NULL;

    if (packed && compress2(packed, &size, (const Bytef *)text, text_size, Z_BEST_SPEED) == Z_OK &&
        (entry = malloc(sizeof(*entry) + size))) {
        *entry = (struct sx_profile_entry){.text_size = text_size, .packed_size = size};
        memcpy(entry->packed, packed, size);
        sx_fields_read(sx_profile_key_fields, &entry->key, object);
    }
    free(packed);
    return entry;
}

static void free_profile(struct sx_kind_profile *profile)
{
    if (!profile)
        return;
    free(profile->estimates);
    free(profile->scaling.points);
    free(profile);
}

static void free_unpacked(struct sx_profile_cache *cache, struct sx_profile_entry *entry)
{
    if (!entry->profile)
        return;
    entry->explorations = entry->profile->explorations;
    free_profile(entry->profile);
    entry->profile = NULL;
    DL_DELETE(cache->unpacked, entry);
    cache->unpacked_count--;
}

static struct sx_profile_entry **table_of(struct sx_profile_cache *cache, struct sx_profile_key key)
{
    return key.exact_hash ? &cache->works : &cache->kinds;
}

static struct sx_profile_entry *find_entry(struct sx_profile_cache *cache,
                                           struct sx_profile_key key)
{
    struct sx_profile_entry *table = *table_of(cache, key), *entry;

    HASH_FIND(hh, table, &key, sizeof(key), entry);
    return entry;
}

static void drop(struct sx_profile_cache *cache, struct sx_profile_entry *entry)
{
    struct sx_profile_entry **table = table_of(cache, entry->key);

    /* NOLINTNEXTLINE(clang-analyzer-*): it loses track of a table's deleted head. */
    HASH_DEL(*table, entry);
    cache->bytes -= sizeof(*entry) + entry->packed_size;
    free_unpacked(cache, entry);
    free(entry);
}

/* The daemon keeps the same exact works, so none is left here that it would not renew. */
static void make_room(struct sx_profile_cache *cache)
{
    while (cache->unpacked_count > SX_MAX_UNPACKED_PROFILES)
        free_unpacked(cache, cache->unpacked);
    if (HASH_COUNT(cache->works) > SX_MAX_EXACT_PROFILES)
        drop(cache, cache->works);
    while (cache->bytes > MAX_BYTES && (cache->works || cache->kinds)) {
        sx_limit_reached("advice_cache",
                         "slurmctld holds %d MiB of profiles, so the oldest are dropped until "
                         "their jobs have run again",
                         MAX_BYTES >> 20);
        drop(cache, cache->works ? cache->works : cache->kinds);
    }
}

void sx_profile_cache_add(struct sx_profile_cache *cache, struct sx_profile_entry *entry)
{
    if (!entry)
        return;

    struct sx_profile_entry **table = table_of(cache, entry->key);
    struct sx_profile_entry *old = find_entry(cache, entry->key);

    if (old) {
        free_unpacked(cache, old);
        entry->explorations = old->explorations;
        drop(cache, old);
    }
    HASH_ADD(hh, *table, key, sizeof(entry->key), entry);
    if (!SX_HASHTAB_ADDED(entry)) {
        free(entry);
        return;
    }
    cache->bytes += sizeof(*entry) + entry->packed_size;
    make_room(cache);
}

void sx_profile_cache_forget(struct sx_profile_cache *cache, int64_t uid, int64_t kind)
{
    struct sx_profile_entry *entry = find_entry(cache, (struct sx_profile_key){uid, kind}), *next;

    if (entry)
        drop(cache, entry);
    for (entry = cache->works; entry; entry = next) {
        next = entry->hh.next;
        if (entry->key.uid == uid && entry->key.kind == kind)
            drop(cache, entry);
    }
}

static struct sx_kind_profile *unpack(const struct sx_profile_entry *entry,
                                      const struct sx_strtab *type_ids)
{
    uLong size = entry->text_size;
    Bytef *text = malloc(size);
    json_object *object = text && uncompress(text, &size, entry->packed, entry->packed_size) == Z_OK
                              ? sx_json_parse((const char *)text, NULL)
                              : NULL;
    struct sx_kind_profile *profile = object ? SX_NEW(profile, 1) : NULL;

    if (profile && sx_kind_profile_read(profile, object, type_ids) < 0) {
        free_profile(profile);
        profile = NULL;
    }
    json_object_put(object);
    free(text);
    return profile;
}

struct sx_kind_profile *sx_profile_cache_find(struct sx_profile_cache *cache,
                                              struct sx_profile_key key)
{
    struct sx_profile_entry *entry = cache->type_ids.count ? find_entry(cache, key) : NULL;

    if (!entry)
        return NULL;
    if (entry->profile) {
        DL_DELETE(cache->unpacked, entry);
    } else if ((entry->profile = unpack(entry, &cache->type_ids))) {
        entry->profile->explorations = SX_MAX(entry->profile->explorations, entry->explorations);
        cache->unpacked_count++;
    } else {
        return NULL;
    }
    DL_APPEND(cache->unpacked, entry);
    return entry->profile;
}
