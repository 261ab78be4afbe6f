#include "plugins/job_submit/advice_cache.h"

#include "common/array.h"
#include "common/clock.h"
#include "common/hashtab.h"
#include "proto/wire.h"
#include "plugins/common/daemon_conn.h"

/* Seconds. */
#define ANSWER_SECONDS 2.0
#define TRUSTED_SECONDS 3.0
#define RETRY_SECONDS 1.0
#define PAUSE 0.2

enum {
    MOST_REQUESTS = 1000,   /* in one message */
    LONGEST_REQUEST = 2000, /* of the user's text in one */
    MOST_BYTES = 32 << 20   /* beyond it, the dossiers that were longest unused go */
};

struct folder {
    UT_hash_handle hh;
    struct sx_kind_profile profile;
};

static struct {
    pthread_mutex_t mutex;
    pthread_cond_t stop;
    pthread_t thread;
    const char *owner;
    bool running, stopping;

    struct sx_advice_cache cache;
    json_object *berth_texts;
    double trusted_until;
    struct folder *folders;
    size_t bytes;
    json_object *trials, *requests; /* that the daemon has not heard of */
} room = {.mutex = PTHREAD_MUTEX_INITIALIZER, .stop = PTHREAD_COND_INITIALIZER};

static size_t size_of(const struct folder *folder)
{
    return sizeof(*folder) + folder->profile.count * sizeof(*folder->profile.estimates);
}

static void release(struct folder *folder)
{
    free(folder->profile.estimates);
    free(folder);
}

static struct folder *take_out(struct sx_profile_key key)
{
    struct folder *folder;

    HASH_FIND(hh, room.folders, &key, sizeof(key), folder);
    if (folder) {
        HASH_DEL(room.folders, folder);
        room.bytes -= size_of(folder);
    }
    return folder;
}

/* The table keeps the order in which they were put in. False if the folder had to be dropped. */
static bool put_in(struct folder *folder)
{
    HASH_ADD(hh, room.folders, profile.key, sizeof(folder->profile.key), folder);
    if (!SX_HASHTAB_ADDED(folder)) {
        release(folder);
        return false;
    }
    room.bytes += size_of(folder);
    return true;
}

static void file_dossier(const json_object *object)
{
    struct folder *folder = calloc(1, sizeof(*folder)), *old;

    if (!folder)
        return;
    if (sx_kind_profile_read(&folder->profile, object) < 0) {
        release(folder);
        return;
    }
    pthread_mutex_lock(&room.mutex);
    if ((old = take_out(folder->profile.key))) {
        folder->profile.explorations =
            SX_MAX(folder->profile.explorations, old->profile.explorations);
        release(old);
    }
    put_in(folder);
    while (room.bytes > MOST_BYTES && room.folders && (old = take_out(room.folders->profile.key)))
        release(old);
    pthread_mutex_unlock(&room.mutex);
}

static bool are_sound(const struct sx_node_group *groups, int count)
{
    for (int i = 0; i < count; i++)
        if (groups[i].cpus < 0 || groups[i].total_free_cpus < 0 || groups[i].nodes < 0)
            return false;
    return count <= SX_MAX_NODE_GROUPS;
}

/* Berths come only when they have changed. */
static void take_berths(json_object *list)
{
    int count = 0;
    struct sx_node_group *groups =
        sx_fields_read_all(sx_node_group_fields, sizeof(*groups), list, &count);

    free(room.cache.groups);
    json_object_put(room.berth_texts);
    room.berth_texts = json_object_get(list);
    room.cache.groups = groups;
    room.cache.group_count = groups && are_sound(groups, count) ? count : 0;
}

/* The answer may be NULL. */
static void restock(const json_object *answer)
{
    json_object *groups = sx_json_get(answer, "berths"),
                *profiles = sx_json_get(answer, "dossiers");

    for (int i = 0; i < sx_json_length(profiles); i++)
        file_dossier(json_object_array_get_idx(profiles, i));
    pthread_mutex_lock(&room.mutex);
    if (groups)
        take_berths(groups);
    room.cache.mode = json_object_get_int(sx_json_get(answer, "submit"));
    room.cache.always_print = json_object_get_boolean(sx_json_get(answer, "always_print"));
    room.cache.aim = json_object_get_int(sx_json_get(answer, "aim"));
    room.cache.max_explorations = json_object_get_int(sx_json_get(answer, "trials"));
    room.trusted_until = json_object_get_boolean(sx_json_get(answer, "acts"))
                             ? sx_clock_steady() + TRUSTED_SECONDS
                             : 0;
    pthread_mutex_unlock(&room.mutex);
}

/* Called with the mutex held, which it lets go of. False if no answer came. */
static bool ask(struct sx_daemon_conn *link, bool fresh)
{
    json_object *request = sx_wire_request("advice");

    sx_json_set_bool(request, "fresh", fresh);
    if (request && room.trials && json_object_object_add(request, "trials", room.trials) == 0)
        room.trials = NULL;
    if (request && room.requests && json_object_object_add(request, "requests", room.requests) == 0)
        room.requests = NULL;
    pthread_mutex_unlock(&room.mutex);

    json_object *answer = sx_daemon_conn_call(link, request, ANSWER_SECONDS);
    bool answered = answer != NULL;

    restock(answer);
    json_object_put(answer);
    pthread_mutex_lock(&room.mutex);
    return answered;
}

static void *run(void *unused)
{
    struct sx_daemon_conn link;
    bool fresh = true;

    sx_daemon_conn_init(&link, room.owner);
    pthread_mutex_lock(&room.mutex);
    while (!room.stopping) {
        fresh = !ask(&link, fresh);
        if (!room.stopping)
            sx_link_wait(&room.stop, &room.mutex,
                         sx_clock_steady() + (fresh ? RETRY_SECONDS : PAUSE));
    }
    pthread_mutex_unlock(&room.mutex);
    sx_daemon_conn_close(&link);
    return unused;
}

void sx_advice_cache_start(const char *owner)
{
    if (room.running)
        return;
    room.owner = owner;
    room.stopping = false;
    room.running = sx_link_spawn(&room.thread, run, "sextant-advice");
}

void sx_advice_cache_stop(void)
{
    if (!room.running)
        return;
    pthread_mutex_lock(&room.mutex);
    room.stopping = true;
    pthread_cond_signal(&room.stop);
    pthread_mutex_unlock(&room.mutex);
    pthread_join(room.thread, NULL);
    room.running = false;
    restock(NULL);
}

struct sx_advice_cache *sx_advice_cache_lock(void)
{
    pthread_mutex_lock(&room.mutex);
    if (sx_clock_steady() < room.trusted_until)
        return &room.cache;
    pthread_mutex_unlock(&room.mutex);
    return NULL;
}

void sx_advice_cache_unlock(void)
{
    pthread_mutex_unlock(&room.mutex);
}

struct sx_kind_profile *sx_advice_cache_find(struct sx_profile_key key)
{
    struct folder *folder = take_out(key);

    return folder && put_in(folder) ? &folder->profile : NULL;
}

void sx_advice_cache_report_exploration(struct sx_profile_key key)
{
    static const struct sx_field fields[] = {
        SX_FIELD(struct sx_profile_key, uid), SX_FIELD(struct sx_profile_key, kind), {0}};

    room.trials = room.trials ? room.trials : json_object_new_array();
    sx_fields_write(fields, &key, sx_json_push_object(room.trials));
}

void sx_advice_cache_report_request(struct sx_profile_key key, uint32_t first_id,
                                    const struct sx_job_request *wish)
{
    static const struct sx_field fields[] = {
        SX_FIELD(struct sx_profile_key, uid), SX_FIELD(struct sx_profile_key, exact_hash), {0}};
    size_t length = strlen(wish->partitions) + strlen(wish->constraint) + strlen(wish->indexes);

    pthread_mutex_lock(&room.mutex);
    room.requests = room.requests ? room.requests : json_object_new_array();

    json_object *entry =
        sx_json_length(room.requests) < MOST_REQUESTS ? sx_json_push_object(room.requests) : NULL;

    if (entry) {
        sx_fields_write(fields, &key, entry);
        json_object_object_add(entry, "first_id", json_object_new_int64(first_id));
        if (length <= LONGEST_REQUEST)
            sx_fields_write(sx_job_request_fields, wish, sx_json_set_object(entry, "wish"));
    }
    pthread_mutex_unlock(&room.mutex);
}
