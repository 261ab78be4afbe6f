#include "sextantd/advice.h"

#include <math.h>
#include <unistd.h>

#include "common/array.h"
#include "common/clock.h"
#include "common/hashtab.h"
#include "sextantd/advice_profile.h"
#include "sextantd/advice_requests.h"
#include "sextantd/purge.h"

/* Seconds. Work on dossiers comes in short bursts, with rests in proportion. */
#define BURST 0.01
#define REST 20
#define LONGEST_REST 5.0
#define STALE 30.0
#define PATIENCE 1.0 /* for the plugin, which asks five times a second */

/* A plugin that starts afresh is sent the kinds of so many runs. */
#define RECALLED_RUNS 50000

enum {
    MOST_DUE = 100000,
    MOST_TRIALS = 1000 /* in a request */
};

struct due {
    UT_hash_handle hh;
    struct sx_profile_key key;
};

struct sx_advisor {
    struct sx_node_groups groups;
    int64_t roster, sent; /* the types and the snapshot of the berths that the plugin has */
    struct due *due;      /* the dossiers that the plugin lacks; the newest is sent first */
    int64_t runs, usage;  /* the last row read of each table; if negative, counted from its end */
    double rested;
    struct sx_request_log requests;
    int64_t polls; /* by the plugin */
};

struct news {
    struct sx_profile_key key;
    int64_t row, id;
};

#define F(member) SX_FIELD_AS(struct news, key.member, #member)
static const struct sx_field news_fields[] = {
    F(uid), F(kind), F(exact_hash), SX_FIELD(struct news, row), SX_FIELD(struct news, id), {0}};

static const struct sx_field time_field[] = {{"time", SX_FIELD_DOUBLE, 0}, {0}};

static void make_due(struct sx_advisor *adviser, struct sx_profile_key key)
{
    struct due *due;

    HASH_FIND(hh, adviser->due, &key, sizeof(key), due);
    if (due || !key.kind || HASH_COUNT(adviser->due) >= MOST_DUE ||
        !(due = calloc(1, sizeof(*due))))
        return;
    due->key = key;
    HASH_ADD(hh, adviser->due, key, sizeof(key), due);
    if (!SX_HASHTAB_ADDED(due))
        free(due);
}

static int note_run(void *row, void *adviser)
{
    struct sx_profile_key key = ((struct news *)row)->key;

    make_due(adviser, key);
    key.exact_hash = 0;
    make_due(adviser, key);
    return 0;
}

void sx_advice_touch(struct sx_daemon *daemon, int64_t id)
{
    struct news news = {.id = id};

    sx_store_each(daemon->store,
                  (struct sx_query){
                      "SELECT uid, kind, variant AS exact_hash FROM runs WHERE id = :id LIMIT 1",
                      news_fields, &news},
                  news_fields, &news, note_run, daemon->engine->adviser, NULL);
}

static int note_usage(void *row, void *daemon)
{
    sx_advice_touch(daemon, ((struct news *)row)->id);
    return 0;
}

/* Reads on from the cursor. Row numbers start again if ageing empties a table. */
static int follow(struct sx_daemon *daemon, int64_t *cursor, const char *const sql[2],
                  int (*visit)(void *, void *), void *context, struct sx_error *err)
{
    struct news last = {0}, news = {0};

    if (sx_store_each(daemon->store, (struct sx_query){sql[0]}, news_fields, &last, NULL, NULL,
                      err) < 0)
        return -1;
    news.row = *cursor < 0 ? SX_MAX(last.row + *cursor, 0) : *cursor > last.row ? 0 : *cursor;
    if (news.row < last.row &&
        sx_store_each(daemon->store, (struct sx_query){sql[1], news_fields, &news}, news_fields,
                      &news, visit, context, err) < 0)
        return -1;
    *cursor = news.row;
    return 0;
}

static int read_news(struct sx_daemon *daemon, struct sx_error *err)
{
    static const char *const runs[] = {
        "SELECT max(rowid) AS row FROM runs",
        "SELECT rowid AS row, uid, kind, variant AS exact_hash FROM runs "
        "WHERE rowid > :row ORDER BY rowid "
        "LIMIT 5000"};
    static const char *const usage[] = {
        "SELECT max(rowid) AS row FROM usage",
        "SELECT rowid AS row, id FROM usage WHERE rowid > :row ORDER BY rowid LIMIT 1000"};
    struct sx_advisor *adviser = daemon->engine->adviser;

    if (follow(daemon, &adviser->runs, runs, note_run, adviser, err) < 0)
        return -1;
    return follow(daemon, &adviser->usage, usage, note_usage, daemon, err);
}

const struct sx_node_groups *sx_advice_groups(struct sx_daemon *daemon, struct sx_error *err)
{
    if (sx_node_groups_update(&daemon->engine->adviser->groups, daemon) < 0) {
        (void)sx_fail_memory(err);
        return NULL;
    }
    return &daemon->engine->adviser->groups;
}

/* The poll that is under way may have left before the job came, so it takes two. */
void sx_advice_await_requests(struct sx_rpc *rpc)
{
    struct sx_advisor *adviser = rpc->daemon->engine->adviser;
    int64_t wanted = adviser->polls + 2;
    double deadline = sx_clock_steady() + PATIENCE;

    while (adviser->polls < wanted && sx_clock_steady() < deadline && !rpc->daemon->stopping) {
        sx_rpc_unlock(rpc);
        usleep(20000);
        sx_rpc_lock(rpc);
    }
}

const struct sx_request_log *sx_advice_requests(const struct sx_daemon *daemon)
{
    return &daemon->engine->adviser->requests;
}

static int send_dossiers(struct sx_rpc *rpc, const struct sx_node_groups *groups)
{
    struct sx_advisor *adviser = rpc->daemon->engine->adviser;
    json_object *profiles = sx_json_set_array(rpc->answer, "dossiers");
    int rc = 0;

    for (double until = sx_clock_steady() + BURST;
         rc == 0 && adviser->due && sx_clock_steady() < until;) {
        struct due *due = ELMT_FROM_HH(adviser->due->hh.tbl, adviser->due->hh.tbl->tail);
        struct sx_kind_profile profile;

        rc = sx_kind_profile_build(&profile, due->key, NAN, rpc->daemon, groups, &rpc->err);
        if (rc == 0 && !sx_kind_profile_is_empty(&profile))
            sx_kind_profile_write(&profile, sx_json_push_object(profiles));
        free(profile.estimates);
        HASH_DEL(adviser->due, due);
        free(due);
    }
    return rc;
}

/* The plugin counts them too, so one that cannot be stored is not at once forgotten. */
static void store_trials(struct sx_rpc *rpc)
{
    json_object *trials = sx_json_get(rpc->request, "trials");
    struct news news = {0};

    for (int i = 0; i < SX_MIN(sx_json_length(trials), MOST_TRIALS); i++) {
        sx_fields_read(news_fields, &news, json_object_array_get_idx(trials, i));
        if (sx_store_run(rpc->daemon->store,
                         (struct sx_query){"INSERT INTO trials (uid, kind, seen) "
                                           "VALUES (:uid, :kind, strftime('%s', 'now'))",
                                           news_fields, &news},
                         &rpc->err) < 0)
            sx_log("%s", rpc->err.text);
    }
}

static void recall(struct sx_advisor *adviser)
{
    adviser->runs = -RECALLED_RUNS;
    adviser->usage = -1;
    adviser->sent = 0;
}

static int send_news(struct sx_rpc *rpc)
{
    struct sx_advisor *adviser = rpc->daemon->engine->adviser;
    const struct sx_node_groups *groups = sx_advice_groups(rpc->daemon, &rpc->err);

    if (!groups)
        return -1;
    if (adviser->roster != groups->types_hash)
        recall(adviser);
    adviser->roster = groups->types_hash;
    if (adviser->sent != groups->snapshot_seq)
        sx_fields_write_all(sx_node_group_fields, groups->items, groups->count,
                            sizeof(*groups->items), sx_json_set_array(rpc->answer, "berths"));
    adviser->sent = groups->snapshot_seq;
    if (read_news(rpc->daemon, &rpc->err) < 0)
        return -1;
    return groups->count > 0 ? send_dossiers(rpc, groups) : 0;
}

/* The plugin asks again and again. It says "fresh" when it may have missed an answer. */
static int handle_advice(struct sx_rpc *rpc)
{
    struct sx_daemon *daemon = rpc->daemon;
    struct sx_advisor *adviser = daemon->engine->adviser;

    if (json_object_get_boolean(sx_json_get(rpc->request, "fresh")))
        recall(adviser);
    store_trials(rpc);
    sx_request_log_add(&adviser->requests, sx_json_get(rpc->request, "requests"));
    adviser->polls++;

    double began = sx_clock_steady();

    if (began >= adviser->rested) {
        if (send_news(rpc) < 0)
            return -1;
        adviser->rested = began + fmin(REST * (sx_clock_steady() - began), LONGEST_REST);
    }
    sx_json_set_bool(rpc->answer, "acts",
                     sx_daemon_acts(daemon) &&
                         daemon->engine->snapshot.now > sx_clock_wall() - STALE);
    sx_json_set_number(rpc->answer, "submit", daemon->config.submit);
    sx_json_set_bool(rpc->answer, "always_print", daemon->config.always_print);
    sx_json_set_number(rpc->answer, "aim", daemon->config.aim);
    sx_json_set_number(rpc->answer, "trials", daemon->config.trials);
    return 0;
}

static int open_module(struct sx_daemon *daemon, struct sx_error *err)
{
    if (!(daemon->engine->adviser = calloc(1, sizeof(*daemon->engine->adviser))))
        return sx_fail_memory(err);
    recall(daemon->engine->adviser);
    return 0;
}

static void close_module(struct sx_daemon *daemon)
{
    if (!daemon->engine->adviser)
        return;
    SX_HASHTAB_FREE(daemon->engine->adviser->due, free);
    sx_request_log_clear(&daemon->engine->adviser->requests);
    sx_node_groups_clear(&daemon->engine->adviser->groups);
    free(daemon->engine->adviser);
}

static int age_trials(struct sx_daemon *daemon, struct sx_error *err)
{
    double cutoff = sx_purge_cutoff(daemon);

    return sx_store_run(
        daemon->store,
        (struct sx_query){"DELETE FROM trials WHERE rowid IN"
                          " (SELECT rowid FROM trials WHERE seen < :time LIMIT 1000)",
                          time_field, &cutoff},
        err);
}

static const struct sx_route routes[] = {
    {"advice", SX_CONTROLLER, handle_advice},
    {"advise", SX_ANY_USER, sx_handle_advise},
    {0},
};

const struct sx_module sx_advice_module = {
    .routes = routes, .open = open_module, .close = close_module, .periodic = age_trials};
