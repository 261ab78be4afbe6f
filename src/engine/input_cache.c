#include "engine/input_cache.h"

#include "common/error.h"
#include "common/hashtab.h"
#include "engine/state.h"

struct sx_cached_input_sizes {
    UT_hash_handle hh;
    int64_t key[2]; /* uid and inputs, so that no user's sizes are taken for another's */
    struct sx_input_sizes sizes;
    bool used, only_copy;
};

static void free_entry(struct sx_cached_input_sizes *entry)
{
    free(entry->sizes.items);
    free(entry);
}

/* Finds the entry, or else makes it: from the encoded text or, if that is NULL, from storage. */
static struct sx_cached_input_sizes *get_entry(struct sx_engine *engine, int64_t uid,
                                               int64_t inputs, const char *encoded)
{
    const int64_t key[2] = {uid, inputs};
    struct sx_cached_input_sizes *entry;

    HASH_FIND(hh, engine->input_sizes, key, sizeof(key), entry);
    if (entry || !(entry = calloc(1, sizeof(*entry))))
        return entry;
    memcpy(entry->key, key, sizeof(key));
    entry->only_copy = encoded != NULL;
    if (encoded ? sx_input_sizes_decode(encoded, &entry->sizes) == 0
                : SX_STORAGE_CALL(engine, false, find_input_sizes, uid, inputs, &entry->sizes))
        HASH_ADD(hh, engine->input_sizes, key, sizeof(key), entry);
    if (SX_HASHTAB_ADDED(entry))
        return entry;
    free_entry(entry);
    return NULL;
}

int sx_engine_add_input_sizes(struct sx_engine *engine, int64_t uid, int64_t inputs,
                              const char *encoded, double now, struct sx_error *err)
{
    if (engine->options.storage->add_input_sizes)
        return engine->options.storage->add_input_sizes(engine->options.store, uid, inputs, encoded,
                                                        now, err);
    return get_entry(engine, uid, inputs, encoded)
               ? 0
               : sx_fail(err, errno, "cannot keep the input sizes: %s", strerror(errno));
}

const struct sx_input_sizes *sx_engine_input_sizes(struct sx_engine *engine, int64_t uid,
                                                   int64_t inputs)
{
    struct sx_cached_input_sizes *entry = inputs ? get_entry(engine, uid, inputs, NULL) : NULL;

    if (!entry)
        return NULL;
    entry->used = true;
    return &entry->sizes;
}

void sx_input_cache_sweep(struct sx_engine *engine)
{
    SX_HASHTAB_SWEEP(engine->input_sizes, entry, entry->used || entry->only_copy, free_entry);
    for (struct sx_cached_input_sizes *entry = engine->input_sizes; entry; entry = entry->hh.next)
        entry->used = false;
}

void sx_input_cache_clear(struct sx_engine *engine)
{
    SX_HASHTAB_FREE(engine->input_sizes, free_entry);
}
