#include "plugins/job_submit/advice_cache.h"

#include "advice/profile_cache.h"
#include "common/array.h"
#include "common/clock.h"
#include "common/thread.h"
#include "plugins/common/compat.h"
#include "proto/wire.h"
#include "plugins/common/daemon_conn.h"
#include "plugins/job_submit/kinds.h"

#define ANSWER_TIMEOUT_S 2.0
#define MAX_AGE_S 3.0 /* of the last answer, for the cache to be used */
#define RETRY_INTERVAL_S 1.0
#define POLL_INTERVAL_S 0.2
#define CATCH_UP_INTERVAL_S 0.002 /* while the daemon has more */

enum {
    MAX_REQUESTS = 1000,     /* in one message */
    MAX_REQUEST_TEXT = 2000, /* of the user's text in one */
};

static struct {
    pthread_mutex_t mutex;
    pthread_cond_t stop;
    pthread_t thread;
    const char *owner;
    bool running, stopping;

    struct sx_advice_cache cache;
    json_object *group_json; /* that the groups point into */
    double valid_until;
    struct sx_profile_cache profiles;
    json_object *requests; /* that the daemon has not heard of */
} state = {.mutex = PTHREAD_MUTEX_INITIALIZER, .stop = PTHREAD_COND_INITIALIZER};

/* How far the daemon's forms and profiles have come. */
struct feed_position {
    double form_cursor, profile_cursor;
    bool resync; /* an answer may have been missed */
    bool more;
};

static void store_profile(const json_object *object)
{
    struct sx_profile_entry *entry = sx_profile_entry_create(object);

    pthread_mutex_lock(&state.mutex);
    sx_profile_cache_add(&state.profiles, entry);
    pthread_mutex_unlock(&state.mutex);
}

static bool are_valid(const struct sx_node_group *groups, int count)
{
    for (int i = 0; i < count; i++)
        if (groups[i].cpus < 0 || groups[i].total_free_cpus < 0 || groups[i].nodes < 0)
            return false;
    return count <= SX_MAX_NODE_GROUPS;
}

/* Groups come only when they have changed. */
static void store_groups(json_object *list)
{
    int count = 0;
    struct sx_node_group *groups =
        sx_fields_read_all(sx_node_group_fields, sizeof(*groups), list, &count);

    free(state.cache.groups);
    json_object_put(state.group_json);
    state.group_json = json_object_get(list);
    state.cache.groups = groups;
    state.cache.group_count = groups && are_valid(groups, count) ? count : 0;
    for (int i = 0; i < state.cache.group_count; i++)
        (void)sx_strtab_add(&state.profiles.type_ids, groups[i].type.id);
}

static void store_form(const json_object *object)
{
    struct sx_form_record record;

    sx_fields_read(sx_form_record_fields, &record, object);
    sx_kinds_add(&record);
    if (!record.forgotten)
        return;
    pthread_mutex_lock(&state.mutex);
    sx_profile_cache_forget(&state.profiles, record.uid, record.kind);
    pthread_mutex_unlock(&state.mutex);
}

/* The answer may be NULL. */
static void refresh(const json_object *answer)
{
    json_object *groups = sx_json_get(answer, "groups"),
                *profiles = sx_json_get(answer, "profiles"), *forms = sx_json_get(answer, "forms");

    for (int i = 0; i < sx_json_length(forms); i++)
        store_form(json_object_array_get_idx(forms, i));
    pthread_mutex_lock(&state.mutex);
    if (groups)
        store_groups(groups);
    pthread_mutex_unlock(&state.mutex);
    for (int i = 0; i < sx_json_length(profiles); i++)
        store_profile(json_object_array_get_idx(profiles, i));
    pthread_mutex_lock(&state.mutex);
    state.cache.mode = json_object_get_int(sx_json_get(answer, "submit"));
    state.cache.always_print = json_object_get_boolean(sx_json_get(answer, "always_print"));
    state.cache.aim = json_object_get_int(sx_json_get(answer, "aim"));
    state.cache.max_explorations = json_object_get_int(sx_json_get(answer, "max_explorations"));
    state.valid_until =
        json_object_get_boolean(sx_json_get(answer, "acts")) ? sx_clock_steady() + MAX_AGE_S : 0;
    pthread_mutex_unlock(&state.mutex);
}

/* Called with the mutex held, which it releases meanwhile. */
static void poll_daemon(struct sx_daemon_conn *conn, struct feed_position *at)
{
    json_object *request = sx_wire_request("advice");

    sx_json_set_bool(request, "resync", at->resync);
    sx_json_set_number(request, "form_cursor", at->form_cursor);
    sx_json_set_number(request, "profile_cursor", at->profile_cursor);
    if (request && state.requests &&
        json_object_object_add(request, "requests", state.requests) == 0)
        state.requests = NULL;
    pthread_mutex_unlock(&state.mutex);

    json_object *answer = sx_daemon_conn_call(conn, request, ANSWER_TIMEOUT_S);

    *at = (struct feed_position){
        .form_cursor = sx_json_number(answer, "form_cursor", at->form_cursor),
        .profile_cursor = sx_json_number(answer, "profile_cursor", at->profile_cursor),
        .resync = !answer,
        .more = json_object_get_boolean(sx_json_get(answer, "more"))};
    refresh(answer);
    json_object_put(answer);
    pthread_mutex_lock(&state.mutex);
}

static void *run(void *unused)
{
    struct sx_daemon_conn conn;
    struct feed_position at = {.resync = true};

    sx_daemon_conn_init(&conn, state.owner);
    pthread_mutex_lock(&state.mutex);
    while (!state.stopping) {
        poll_daemon(&conn, &at);
        if (!state.stopping)
            sx_thread_wait_cond(&state.stop, &state.mutex,
                                sx_clock_steady() + (at.resync ? RETRY_INTERVAL_S
                                                     : at.more ? CATCH_UP_INTERVAL_S
                                                               : POLL_INTERVAL_S));
    }
    pthread_mutex_unlock(&state.mutex);
    sx_daemon_conn_close(&conn);
    return unused;
}

void sx_advice_cache_start(const char *owner)
{
    if (state.running)
        return;
    state.owner = owner;
    state.stopping = false;
    state.running = sx_thread_create(&state.thread, "sextant-advice", run, NULL) == 0;
    if (!state.running)
        error("%s: cannot start its thread: %m", owner);
}

void sx_advice_cache_stop(void)
{
    if (!state.running)
        return;
    pthread_mutex_lock(&state.mutex);
    state.stopping = true;
    pthread_cond_signal(&state.stop);
    pthread_mutex_unlock(&state.mutex);
    pthread_join(state.thread, NULL);
    state.running = false;
    refresh(NULL);
}

struct sx_advice_cache *sx_advice_cache_lock(void)
{
    pthread_mutex_lock(&state.mutex);
    if (sx_clock_steady() < state.valid_until)
        return &state.cache;
    pthread_mutex_unlock(&state.mutex);
    return NULL;
}

void sx_advice_cache_unlock(void)
{
    pthread_mutex_unlock(&state.mutex);
}

struct sx_kind_profile *sx_advice_cache_find(struct sx_profile_key key)
{
    return sx_profile_cache_find(&state.profiles, key);
}

void sx_advice_cache_report_request(struct sx_profile_key key, uint32_t first_id,
                                    const struct sx_job_request *request)
{
    size_t length = strlen(request->partitions) + strlen(request->constraint) +
                    strlen(request->prefer) + strlen(request->indexes);

    pthread_mutex_lock(&state.mutex);
    state.requests = state.requests ? state.requests : json_object_new_array();

    json_object *entry =
        sx_json_length(state.requests) < MAX_REQUESTS ? sx_json_push_object(state.requests) : NULL;

    if (entry) {
        sx_fields_write(sx_profile_key_fields, &key, entry);
        json_object_object_add(entry, "first_id", json_object_new_int64(first_id));
        if (length <= MAX_REQUEST_TEXT)
            sx_job_request_write(request, sx_json_set_object(entry, "request"));
    }
    pthread_mutex_unlock(&state.mutex);
}
