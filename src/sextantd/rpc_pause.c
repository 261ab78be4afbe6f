#include <math.h>

#include "common/clock.h"
#include "sextantd/daemon.h"

/* Whether Sextant acts on jobs, and what that costs slurmctld. */

#define STALE 10.0 /* seconds, by which every lease has run out */

static const struct sx_field fields[] = {SX_FIELD(struct sx_engine, paused), {0}};

static int open_module(struct sx_daemon *daemon, struct sx_error *err)
{
    struct sx_query query = {"SELECT paused FROM switches"};

    return sx_store_each(daemon->store, query, fields, daemon->engine, NULL, NULL, err) < 0 ? -1
                                                                                            : 0;
}

/* It takes effect even if it cannot be stored, as on a full disk. */
static int handle_pause(struct sx_rpc *rpc)
{
    struct sx_daemon *daemon = rpc->daemon;
    struct sx_query query = {"REPLACE INTO switches (rowid, paused) VALUES (1, :paused)", fields,
                             daemon->engine};

    daemon->engine->paused = json_object_get_boolean(sx_json_get(rpc->request, "paused"));
    sx_log("%s by user %u", daemon->engine->paused ? "paused" : "resumed", rpc->uid);
    sx_json_set_bool(rpc->answer, "shadow", daemon->config.shadow);
    if (sx_store_run(daemon->store, query, &rpc->err) < 0)
        sx_json_set_string(rpc->answer, "unsaved", rpc->err.text);
    return 0;
}

static void report(struct sx_rpc *rpc)
{
    const struct sx_daemon *daemon = rpc->daemon;
    const struct sx_snapshot *snapshot = &daemon->engine->snapshot;
    const struct sx_lock_stats *burden = &snapshot->lock_stats;
    json_object *lock = sx_json_set_object(rpc->answer, "lock");

    sx_json_set_string(rpc->answer, "mode",
                       daemon->engine->paused  ? "paused"
                       : daemon->config.shadow ? "shadow"
                                               : "steering");
    sx_json_set_bool(rpc->answer, "acting",
                     snapshot->acting && sx_clock_wall() < snapshot->now + STALE);
    sx_json_set_number(rpc->answer, "omitted_users", snapshot->omitted_count);
    sx_json_set_number(lock, "longest_s", burden->running > 0 ? burden->longest_hold : NAN);
    sx_json_set_number(lock, "longest_cpu_s", burden->running > 0 ? burden->longest_work : NAN);
    sx_json_set_number(lock, "held_s", burden->running > 0 ? burden->held : NAN);
    sx_json_set_number(lock, "share", burden->held / burden->running);
}

static const struct sx_route routes[] = {
    {"pause", SX_ADMIN, handle_pause},
    {0},
};

const struct sx_module sx_pause_module = {routes, open_module, .status = report};
