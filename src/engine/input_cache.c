#include "engine/input_cache.h"

#include <math.h>

#include "common/error.h"
#include "common/hashtab.h"
#include "engine/input_choice.h"
#include "engine/state.h"

enum {
    MAX_INHERITED_SIZES = 200000 /* that one job's parents may bring, under the daemon's lock */
};

struct sx_cached_input_sizes {
    UT_hash_handle hh;
    int64_t key[2]; /* uid and inputs, so that no user's sizes are taken for another's */
    struct sx_input_set set;
    bool used, only_copy;
};

static void free_entry(struct sx_cached_input_sizes *entry)
{
    sx_input_set_clear(&entry->set);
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
    if (encoded ? sx_input_set_decode(encoded, &entry->set) == 0
                : SX_STORAGE_CALL(engine, false, find_input_sizes, uid, inputs, &entry->set))
        HASH_ADD(hh, engine->input_sizes, key, sizeof(key), entry);
    if (SX_HASHTAB_ADDED(entry))
        return entry;
    free_entry(entry);
    return NULL;
}

static int keep(struct sx_engine *engine, int64_t uid, int64_t inputs, const char *encoded,
                double now, struct sx_error *err)
{
    if (engine->options.storage->add_input_sizes)
        return engine->options.storage->add_input_sizes(engine->options.store, uid, inputs, encoded,
                                                        now, err);
    return get_entry(engine, uid, inputs, encoded)
               ? 0
               : sx_fail(err, errno, "cannot keep the input sizes: %s", strerror(errno));
}

/* The text with the parents' inputs in it, for the caller to free; or NULL. Those came first. */
static char *inherit(struct sx_engine *engine, int64_t uid, const char *encoded)
{
    struct sx_input_set set;
    int rc = sx_input_set_decode(encoded, &set), sizes = 0;

    for (int i = 0; rc == 0 && i < set.parent_count && sizes < MAX_INHERITED_SIZES; i++) {
        const struct sx_input_set *parent = sx_engine_inputs(engine, uid, set.parents[i].key);

        rc = parent ? sx_input_set_inherit(&set, &set.parents[i], parent) : 0;
        sizes += parent ? parent->stated.count : 0;
        for (int c = 0; parent && c < parent->count; c++)
            sizes += parent->candidates[c].sizes.count;
    }

    char *text = rc == 0 ? sx_input_set_encode(&set) : NULL;

    sx_input_set_clear(&set);
    return text;
}

int sx_engine_add_input_sizes(struct sx_engine *engine, int64_t uid, int64_t inputs,
                              const char *encoded, double now, struct sx_error *err)
{
    char *whole = strstr(encoded, "\nP") ? inherit(engine, uid, encoded) : NULL;
    int rc = keep(engine, uid, inputs, whole ? whole : encoded, now, err);

    free(whole);
    return rc;
}

const struct sx_input_set *sx_engine_inputs(struct sx_engine *engine, int64_t uid, int64_t inputs)
{
    struct sx_cached_input_sizes *entry = inputs ? get_entry(engine, uid, inputs, NULL) : NULL;

    if (!entry)
        return NULL;
    entry->used = true;
    return &entry->set;
}

const struct sx_input_sizes *sx_engine_input_sizes(struct sx_engine *engine, int64_t uid,
                                                   int64_t inputs)
{
    const struct sx_input_set *set = sx_engine_inputs(engine, uid, inputs);

    return set && set->stated.count > 0 ? &set->stated : NULL;
}

static void write_input(json_object *array, const struct sx_input_candidate *input,
                        const char *source, bool predicts)
{
    json_object *object = json_object_new_object();

    sx_json_set_string(object, "path", *input->path ? input->path : NULL);
    sx_json_set_string(object, "source", source);
    sx_json_set_bool(object, "sum", input->is_sum);
    sx_json_set_number(object, "tasks", input->sizes.count);
    sx_json_set_number(object, "typical_bytes", round(input->sizes.typical));
    sx_json_set_bool(object, "predicts", predicts);
    if (!array || json_object_array_add(array, object) < 0)
        json_object_put(object);
}

void sx_engine_write_inputs(struct sx_engine *engine, int64_t uid, int64_t id,
                            const struct sx_job_key *key, json_object *array)
{
    const struct sx_input_set *set = sx_engine_inputs(engine, uid, key->inputs);
    const struct sx_input_sizes *used = sx_engine_predictive_sizes(engine, uid, id, key);

    if (set && set->stated.count > 0)
        write_input(array, &(struct sx_input_candidate){.sizes = set->stated}, "stated", true);
    for (int i = 0; set && i < set->count; i++) {
        const struct sx_input_candidate *candidate = &set->candidates[i];

        write_input(array, candidate, candidate->inherited ? "parent" : "found",
                    used == &candidate->sizes);
    }
}

void sx_input_cache_sweep(struct sx_engine *engine)
{
    SX_HASHTAB_SWEEP(engine->input_sizes, entry, entry->used || entry->only_copy, free_entry);
    for (struct sx_cached_input_sizes *entry = engine->input_sizes; entry; entry = entry->hh.next)
        entry->used = false;
    sx_input_choice_sweep(engine);
}

void sx_input_cache_clear(struct sx_engine *engine)
{
    SX_HASHTAB_FREE(engine->input_sizes, free_entry);
}
