#include "rules/backoff.h"

#include "common/hashtab.h"

enum {
    BACKOFF_SECONDS = 60
};

struct sx_backoff {
    UT_hash_handle hh;
    int64_t id, since;
    bool started;
};

static struct sx_backoff *find(const struct sx_backoff *table, int64_t id)
{
    struct sx_backoff *backoff;

    HASH_FIND(hh, table, &id, sizeof(id), backoff);
    return backoff;
}

void sx_backoff_add(struct sx_backoff **table, int64_t id, int64_t now)
{
    struct sx_backoff *backoff = find(*table, id) ? NULL : malloc(sizeof(*backoff));

    if (!backoff)
        return;
    *backoff = (struct sx_backoff){.id = id, .since = now};
    HASH_ADD(hh, *table, id, sizeof(id), backoff);
    if (!SX_HASHTAB_ADDED(backoff))
        free(backoff);
}

bool sx_backoff_has(const struct sx_backoff *table, int64_t id)
{
    return find(table, id);
}

void sx_backoff_note_start(struct sx_backoff *table, int64_t id, int64_t start_time)
{
    struct sx_backoff *backoff = find(table, id);

    if (backoff && start_time >= backoff->since)
        backoff->started = true;
}

void sx_backoff_sweep(struct sx_backoff **table, int64_t now)
{
    SX_HASHTAB_SWEEP(*table, backoff, !backoff->started && now < backoff->since + BACKOFF_SECONDS,
                     free);
}

void sx_backoff_clear(struct sx_backoff **table)
{
    SX_HASHTAB_FREE(*table, free);
}
