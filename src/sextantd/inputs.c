#include "sextantd/inputs.h"

#include "common/clock.h"
#include "common/hashtab.h"

struct row {
    int64_t uid, inputs;
    const char *sizes;
    double seen;
};

static const struct sx_field row_fields[] = {
    SX_FIELD(struct row, uid),
    SX_FIELD(struct row, inputs),
    SX_FIELD(struct row, sizes),
    SX_FIELD(struct row, seen),
    {0},
};

struct sx_cached_sizes {
    UT_hash_handle hh;
    int64_t key[2];
    struct sx_input_sizes sizes;
    bool used;
};

/* Each sbatch can bring 120 kB, so only a user's latest long texts are kept. */
int sx_inputs_add(struct sx_daemon *daemon, const json_object *report, struct sx_error *err)
{
    struct row row;
    struct sx_query insert = {"INSERT OR REPLACE INTO inputs (uid, inputs, sizes, seen) "
                              "VALUES (:uid, :inputs, :sizes, :seen)",
                              row_fields, &row};
    struct sx_query trim = {"DELETE FROM inputs WHERE length(:sizes) > 1000 AND rowid IN "
                            "(SELECT rowid FROM inputs WHERE uid = :uid AND length(sizes) > 1000 "
                            "ORDER BY seen DESC LIMIT 10 OFFSET 1000)",
                            row_fields, &row};

    sx_fields_read(row_fields, &row, report);
    row.seen = sx_clock_wall();
    return sx_store_run(daemon->store, insert, err) < 0 ||
                   sx_store_run(daemon->store, trim, err) < 0
               ? -1
               : 0;
}

static int decode(void *row, void *sizes)
{
    return sx_input_sizes_decode(((struct row *)row)->sizes, sizes);
}

static void release(struct sx_cached_sizes *cached)
{
    free(cached->sizes.items);
    free(cached);
}

const struct sx_input_sizes *sx_inputs_find(struct sx_daemon *daemon, int64_t uid, int64_t inputs)
{
    struct row row = {uid, inputs};
    struct sx_query query = {"SELECT sizes FROM inputs WHERE uid = :uid AND inputs = :inputs",
                             row_fields, &row};
    const int64_t key[2] = {uid, inputs};
    struct sx_cached_sizes *cached;

    HASH_FIND(hh, daemon->engine->sizes, key, sizeof(key), cached);
    if (!cached && inputs && (cached = calloc(1, sizeof(*cached)))) {
        memcpy(cached->key, key, sizeof(key));
        if (sx_store_each(daemon->store, query, row_fields, &row, decode, &cached->sizes, NULL) ==
            1)
            HASH_ADD(hh, daemon->engine->sizes, key, sizeof(key), cached);
        if (!SX_HASHTAB_ADDED(cached)) {
            release(cached);
            return NULL;
        }
    }
    if (!cached)
        return NULL;
    cached->used = true;
    return &cached->sizes;
}

void sx_inputs_sweep(struct sx_daemon *daemon, bool everything)
{
    SX_HASHTAB_SWEEP(daemon->engine->sizes, cached, cached->used && !everything, release);
    for (struct sx_cached_sizes *cached = daemon->engine->sizes; cached; cached = cached->hh.next)
        cached->used = false;
}
