#include "engine/profile_feed.h"

#include "common/hashtab.h"
#include "engine/known_works.h"
#include "engine/state.h"

enum {
    MAX_DIRTY = 100000,
    RESYNC_RUNS = 50000 /* the latest ones, whose profiles a plugin gets anew */
};

struct sx_dirty_profile {
    UT_hash_handle hh;
    struct sx_profile_key key;
};

void sx_profile_feed_clear(struct sx_profile_feed *feed)
{
    SX_HASHTAB_FREE(feed->dirty, free);
}

void sx_profile_feed_resync(struct sx_profile_feed *feed)
{
    feed->cursor = -RESYNC_RUNS;
    feed->cycle = 0;
}

/* Without memory for it, the plugin keeps the old profile until the kind's next run. */
static void mark_dirty(struct sx_profile_feed *feed, struct sx_profile_key key)
{
    struct sx_dirty_profile *dirty;

    HASH_FIND(hh, feed->dirty, &key, sizeof(key), dirty);
    if (dirty || !key.kind || HASH_COUNT(feed->dirty) >= MAX_DIRTY ||
        !(dirty = calloc(1, sizeof(*dirty))))
        return;
    dirty->key = key;
    HASH_ADD(hh, feed->dirty, key, sizeof(key), dirty);
    if (!SX_HASHTAB_ADDED(dirty))
        free(dirty);
}

static int mark_run(struct sx_run *run, void *feed)
{
    struct sx_profile_key key = {
        .uid = run->uid, .kind = run->key.kind, .exact_hash = run->key.exact_hash};

    mark_dirty(feed, key);
    key.exact_hash = 0;
    mark_dirty(feed, key);
    return 0;
}

void sx_profile_feed_touch(struct sx_profile_feed *feed, struct sx_engine *engine, int64_t job)
{
    struct sx_run run;

    /* This is called for each task of an array, so it must not read all of their runs. */
    if (SX_STORAGE_CALL(engine, 0, find_job, job, false, &run, NULL) <= 0)
        return;
    mark_run(&run, feed);
    sx_known_works_touch(engine, &run);
}

int sx_profile_feed_poll(struct sx_profile_feed *feed, struct sx_engine *engine,
                         const struct sx_node_groups *groups, struct sx_error *err)
{
    if (groups->count == 0)
        return 0;
    if (feed->types_hash != groups->types_hash)
        sx_profile_feed_resync(feed);
    feed->types_hash = groups->types_hash;
    if (SX_STORAGE_CALL(engine, 0, each_new_run, &feed->cursor, mark_run, feed, err) < 0)
        return -1;
    while (engine->requests.changed_count > 0)
        mark_dirty(feed, engine->requests.changed[--engine->requests.changed_count]);

    bool changed = feed->cycle != groups->cycle;

    feed->cycle = groups->cycle;
    return changed;
}

bool sx_profile_feed_next(struct sx_profile_feed *feed, struct sx_profile_key *key)
{
    if (!feed->dirty)
        return false;

    struct sx_dirty_profile *last = ELMT_FROM_HH(feed->dirty->hh.tbl, feed->dirty->hh.tbl->tail);

    *key = last->key;
    HASH_DEL(feed->dirty, last);
    free(last);
    return true;
}
