#include "sextantd/advice.h"

#include <math.h>
#include <unistd.h>

#include "common/array.h"
#include "common/clock.h"
#include "common/table.h"
#include "sextantd/advice_dossier.h"
#include "sextantd/advice_requests.h"
#include "sextantd/ageing.h"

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
    struct sx_dossier_key key;
};

struct sx_adviser {
    struct sx_berths berths;
    int64_t roster, sent; /* the types and the snapshot of the berths that the plugin has */
    struct due *due;      /* the dossiers that the plugin lacks; the newest is sent first */
    int64_t runs, usage;  /* the last row read of each table; if negative, counted from its end */
    double rested;
    struct sx_requests requests;
    int64_t polls; /* by the plugin */
};

struct news {
    struct sx_dossier_key key;
    int64_t row, id;
};

#define F(member) SX_FIELD_AS(struct news, key.member, #member)
static const struct sx_field news_fields[] = {
    F(uid), F(kind), F(variant), SX_FIELD(struct news, row), SX_FIELD(struct news, id), {0}};

static const struct sx_field time_field[] = {{"time", SX_FIELD_DOUBLE, 0}, {0}};

static void make_due(struct sx_adviser *adviser, struct sx_dossier_key key)
{
    struct due *due;

    HASH_FIND(hh, adviser->due, &key, sizeof(key), due);
    if (due || !key.kind || HASH_COUNT(adviser->due) >= MOST_DUE ||
        !(due = calloc(1, sizeof(*due))))
        return;
    due->key = key;
    HASH_ADD(hh, adviser->due, key, sizeof(key), due);
    if (!SX_TABLE_ADDED(due))
        free(due);
}

static int note_run(void *row, void *adviser)
{
    struct sx_dossier_key key = ((struct news *)row)->key;

    make_due(adviser, key);
    key.variant = 0;
    make_due(adviser, key);
    return 0;
}

void sx_advice_touch(struct sx_daemon *daemon, int64_t id)
{
    struct news news = {.id = id};

    sx_store_each(daemon->store,
                  (struct sx_query){"SELECT uid, kind, variant FROM runs WHERE id = :id LIMIT 1",
                                    news_fields, &news},
                  news_fields, &news, note_run, daemon->adviser, NULL);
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
        "SELECT rowid AS row, uid, kind, variant FROM runs WHERE rowid > :row ORDER BY rowid "
        "LIMIT 5000"};
    static const char *const usage[] = {
        "SELECT max(rowid) AS row FROM usage",
        "SELECT rowid AS row, id FROM usage WHERE rowid > :row ORDER BY rowid LIMIT 1000"};
    struct sx_adviser *adviser = daemon->adviser;

    if (follow(daemon, &adviser->runs, runs, note_run, adviser, err) < 0)
        return -1;
    return follow(daemon, &adviser->usage, usage, note_usage, daemon, err);
}

const struct sx_berths *sx_advice_berths(struct sx_daemon *daemon, struct sx_error *err)
{
    if (sx_berths_update(&daemon->adviser->berths, daemon) < 0) {
        (void)sx_fail_memory(err);
        return NULL;
    }
    return &daemon->adviser->berths;
}

/* The poll that is under way may have left before the job came, so it takes two. */
void sx_advice_await_requests(struct sx_call *call)
{
    struct sx_adviser *adviser = call->daemon->adviser;
    int64_t wanted = adviser->polls + 2;
    double deadline = sx_clock_steady() + PATIENCE;

    while (adviser->polls < wanted && sx_clock_steady() < deadline && !call->daemon->stopping) {
        sx_call_unlock(call);
        usleep(20000);
        sx_call_lock(call);
    }
}

const struct sx_requests *sx_advice_requests(const struct sx_daemon *daemon)
{
    return &daemon->adviser->requests;
}

static int send_dossiers(struct sx_call *call, const struct sx_berths *berths)
{
    struct sx_adviser *adviser = call->daemon->adviser;
    json_object *dossiers = sx_json_set_array(call->answer, "dossiers");
    int rc = 0;

    for (double until = sx_clock_steady() + BURST;
         rc == 0 && adviser->due && sx_clock_steady() < until;) {
        struct due *due = ELMT_FROM_HH(adviser->due->hh.tbl, adviser->due->hh.tbl->tail);
        struct sx_dossier dossier;

        rc = sx_dossier_compile(&dossier, due->key, NAN, call->daemon, berths, &call->err);
        if (rc == 0 && !sx_dossier_is_empty(&dossier))
            sx_dossier_write(&dossier, sx_json_push_object(dossiers));
        free(dossier.showings);
        HASH_DEL(adviser->due, due);
        free(due);
    }
    return rc;
}

/* The plugin counts them too, so one that cannot be stored is not at once forgotten. */
static void store_trials(struct sx_call *call)
{
    json_object *trials = sx_json_get(call->request, "trials");
    struct news news = {0};

    for (int i = 0; i < SX_MIN(sx_json_length(trials), MOST_TRIALS); i++) {
        sx_record_read(news_fields, &news, json_object_array_get_idx(trials, i));
        if (sx_store_run(call->daemon->store,
                         (struct sx_query){"INSERT INTO trials (uid, kind, seen) "
                                           "VALUES (:uid, :kind, strftime('%s', 'now'))",
                                           news_fields, &news},
                         &call->err) < 0)
            sx_log("%s", call->err.text);
    }
}

static void recall(struct sx_adviser *adviser)
{
    adviser->runs = -RECALLED_RUNS;
    adviser->usage = -1;
    adviser->sent = 0;
}

static int send_news(struct sx_call *call)
{
    struct sx_adviser *adviser = call->daemon->adviser;
    const struct sx_berths *berths = sx_advice_berths(call->daemon, &call->err);

    if (!berths)
        return -1;
    if (adviser->roster != berths->roster)
        recall(adviser);
    adviser->roster = berths->roster;
    if (adviser->sent != berths->snapshot)
        sx_record_write_all(sx_berth_fields, berths->items, berths->count, sizeof(*berths->items),
                            sx_json_set_array(call->answer, "berths"));
    adviser->sent = berths->snapshot;
    if (read_news(call->daemon, &call->err) < 0)
        return -1;
    return berths->count > 0 ? send_dossiers(call, berths) : 0;
}

/* The plugin asks again and again. It says "fresh" when it may have missed an answer. */
static int handle_advice(struct sx_call *call)
{
    struct sx_daemon *daemon = call->daemon;
    struct sx_adviser *adviser = daemon->adviser;

    if (json_object_get_boolean(sx_json_get(call->request, "fresh")))
        recall(adviser);
    store_trials(call);
    sx_requests_add(&adviser->requests, sx_json_get(call->request, "requests"));
    adviser->polls++;

    double began = sx_clock_steady();

    if (began >= adviser->rested) {
        if (send_news(call) < 0)
            return -1;
        adviser->rested = began + fmin(REST * (sx_clock_steady() - began), LONGEST_REST);
    }
    sx_json_set_bool(call->answer, "acts",
                     sx_daemon_acts(daemon) && daemon->snapshot.now > sx_clock_wall() - STALE);
    sx_json_set_number(call->answer, "submit", daemon->config.submit);
    sx_json_set_bool(call->answer, "always_print", daemon->config.always_print);
    sx_json_set_number(call->answer, "aim", daemon->config.aim);
    sx_json_set_number(call->answer, "trials", daemon->config.trials);
    return 0;
}

static int open_part(struct sx_daemon *daemon, struct sx_error *err)
{
    if (!(daemon->adviser = calloc(1, sizeof(*daemon->adviser))))
        return sx_fail_memory(err);
    recall(daemon->adviser);
    return 0;
}

static void close_part(struct sx_daemon *daemon)
{
    if (!daemon->adviser)
        return;
    SX_TABLE_FREE(daemon->adviser->due, free);
    sx_requests_clear(&daemon->adviser->requests);
    sx_berths_clear(&daemon->adviser->berths);
    free(daemon->adviser);
}

static int age_trials(struct sx_daemon *daemon, struct sx_error *err)
{
    double cutoff = sx_ageing_cutoff(daemon);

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

const struct sx_part sx_advice_part = {
    .routes = routes, .open = open_part, .close = close_part, .chore = age_trials};
