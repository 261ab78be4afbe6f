#include <math.h>

#include "common/clock.h"
#include "sextantd/daemon.h"

/* Whether Sextant acts on jobs, and what that costs slurmctld. */

#define STALE 10.0 /* seconds, by which every lease has run out */

static const struct sx_field fields[] = {SX_FIELD(struct sx_daemon, paused), {0}};

static int open_part(struct sx_daemon *daemon, struct sx_error *err)
{
    struct sx_query query = {"SELECT paused FROM switches"};

    return sx_store_each(daemon->store, query, fields, daemon, NULL, NULL, err) < 0 ? -1 : 0;
}

/* It takes effect even if it cannot be stored, as on a full disk. */
static int handle_pause(struct sx_call *call)
{
    struct sx_daemon *daemon = call->daemon;
    struct sx_query query = {"REPLACE INTO switches (rowid, paused) VALUES (1, :paused)", fields,
                             daemon};

    daemon->paused = json_object_get_boolean(sx_json_get(call->request, "paused"));
    sx_log("%s by user %u", daemon->paused ? "paused" : "resumed", call->uid);
    sx_json_set_bool(call->answer, "shadow", daemon->config.shadow);
    if (sx_store_run(daemon->store, query, &call->err) < 0)
        sx_json_set_string(call->answer, "unsaved", call->err.text);
    return 0;
}

static void report(struct sx_call *call)
{
    const struct sx_daemon *daemon = call->daemon;
    const struct sx_snapshot *snapshot = &daemon->snapshot;
    const struct sx_burden *burden = &snapshot->burden;
    json_object *lock = sx_json_set_object(call->answer, "lock");

    sx_json_set_string(call->answer, "mode",
                       daemon->paused          ? "paused"
                       : daemon->config.shadow ? "shadow"
                                               : "steering");
    sx_json_set_bool(call->answer, "acting",
                     snapshot->acting && sx_clock_wall() < snapshot->now + STALE);
    sx_json_set_number(call->answer, "omitted_users", snapshot->omitted_count);
    sx_json_set_number(lock, "longest_s", burden->running > 0 ? burden->longest_hold : NAN);
    sx_json_set_number(lock, "longest_cpu_s", burden->running > 0 ? burden->longest_work : NAN);
    sx_json_set_number(lock, "held_s", burden->running > 0 ? burden->held : NAN);
    sx_json_set_number(lock, "share", burden->held / burden->running);
}

static const struct sx_route routes[] = {
    {"pause", SX_ADMIN, handle_pause},
    {0},
};

const struct sx_part sx_mode_part = {routes, open_part, .status = report};
