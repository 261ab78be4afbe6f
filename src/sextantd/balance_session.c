#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <utlist.h>

#include "common/array.h"
#include "common/clock.h"
#include "sextantd/rpc_balance.h"
#include "sextantd/balance_session.h"

#define BATCH_S 0.25
#define KEPT_SECONDS (30 * 86400.0) /* a task may start long after its fellows have ended */
#define IDLE_SECONDS 30.0           /* after which a crew makes room for another */

/* A crew's weight is roughly its memory, in items of 16 bytes. */
enum {
    WORKER_WEIGHT = 40,
    CREW_WEIGHT = 200,
    MOST_OF_USER = 6000000,
    MOST_IN_MEMORY = 12000000,
    MOST_STORED_OF_USER = 50000000,
};

struct row {
    struct sx_worker_id worker_id;
    int64_t session, uid;
    int state;
    bool complete;
    const char *list; /* JSON */
    double seen, usual_s_per_size, weight;
};

#define M(name) SX_FIELD_AS(struct row, worker_id.name, #name)
#define F(name) SX_FIELD(struct row, name)
static const struct sx_field fields[] = {
    M(job),     M(key),   M(command), M(token),  M(task),    M(process),  M(restarts),
    M(node),    M(items), M(workers), M(policy), M(retries), M(number),   M(round),
    F(session), F(uid),   F(state),   F(list),   F(seen),    F(complete), F(usual_s_per_size),
    F(weight),  {0},
};

static int run(struct sx_daemon *daemon, const char *sql, const struct row *row,
               struct sx_error *err)
{
    return sx_store_run(daemon->store, (struct sx_query){sql, fields, row}, err);
}

/* Reads the answer over a copy of what was asked, whose text it must not have. */
static int ask(struct sx_daemon *daemon, const char *sql, struct row *row, struct sx_error *err)
{
    const struct row asked = *row;

    return sx_store_each(daemon->store, (struct sx_query){sql, fields, &asked}, fields, row, NULL,
                         NULL, err);
}

static double weight_of(const struct sx_worker_id *terms)
{
    return CREW_WEIGHT + terms->items + (double)WORKER_WEIGHT * terms->workers;
}

static void destroy(struct sx_balance_session *session)
{
    for (int w = 0; session->slots && w < session->terms.workers; w++)
        free((char *)session->slots[w].worker_id.node);
    sx_work_queue_destroy(session->queue);
    free(session->slots);
    free(session->sizes);
    free(session);
}

void sx_balance_session_evict(struct sx_daemon *daemon, double silence)
{
    for (struct sx_balance_session **link = &daemon->sessions, *session; (session = *link);) {
        if (sx_clock_steady() - session->touched < silence) {
            link = &session->next;
        } else {
            *link = session->next;
            destroy(session);
        }
    }
}

static bool has_room(const struct sx_daemon *daemon, const struct row *row)
{
    double all = weight_of(&row->worker_id), own = all;

    for (const struct sx_balance_session *session = daemon->sessions; session;
         session = session->next) {
        all += weight_of(&session->terms);
        own += session->uid == row->uid ? weight_of(&session->terms) : 0;
    }
    return all <= MOST_IN_MEMORY && own <= MOST_OF_USER;
}

int sx_balance_session_seat(struct sx_balance_session *session,
                            const struct sx_worker_id *worker_id)
{
    struct sx_worker_slot *slot = &session->slots[worker_id->number];
    char *node = strdup(worker_id->node);

    if (!node)
        return -1;
    free((char *)slot->worker_id.node);
    *slot = (struct sx_worker_slot){*worker_id, session->clock, NAN, -1};
    slot->worker_id.node = node;
    return 0;
}

static int append_sizes(struct sx_daemon *daemon, struct sx_balance_session *session,
                        const json_object *sizes)
{
    if (!session->sizes && !SX_NEW(session->sizes, session->terms.items))
        return -1;
    for (int i = 0; i < sx_json_length(sizes) && session->loaded < session->terms.items; i++) {
        double size = sx_json_as_number(json_object_array_get_idx(sizes, i));

        session->sizes[session->loaded++] = size < 0      ? SX_ALREADY_DONE
                                            : size > 1e30 ? NAN
                                                          : (float)size;
    }
    if (session->loaded < session->terms.items)
        return 0;

    struct row earlier = {session->terms, .uid = session->uid};
    bool known = ask(daemon,
                     "SELECT usual FROM crews WHERE uid = :uid AND command = :command AND "
                     "usual > 0 ORDER BY crew DESC LIMIT 1",
                     &earlier, NULL) == 1;
    struct sx_work_queue_opts opts = {session->terms.policy, session->terms.workers,
                                      session->terms.retries, BATCH_S,
                                      known ? earlier.usual_s_per_size : 0};

    session->queue =
        sx_work_queue_create(session->sizes, session->terms.items, &opts, sx_clock_steady());
    session->sizes = NULL;
    session->loaded = session->queue ? session->loaded : 0;
    return session->queue ? 0 : -1;
}

#define ADD_NOTE "INSERT INTO crew_notes (crew, state, list) VALUES (:crew, :state, :list)"

int sx_balance_session_load(struct sx_daemon *daemon, struct sx_balance_session *session,
                            json_object *sizes, struct sx_error *err)
{
    struct row row = {.session = session->number, .state = -1, .list = sx_json_text(sizes)};

    if (run(daemon, ADD_NOTE, &row, err) < 0)
        return -1;
    return append_sizes(daemon, session, sizes) < 0 ? sx_fail_memory(err) : 0;
}

struct restoring {
    struct sx_daemon *daemon;
    struct sx_balance_session *session;
};

static int restore_note(void *stored, void *context)
{
    const struct row *row = stored;
    const struct restoring *restoring = context;
    struct sx_balance_session *session = restoring->session;
    json_object *list = json_tokener_parse(row->list);
    struct sx_batch batch;
    int rc = row->state < 0 && !session->queue ? append_sizes(restoring->daemon, session, list) : 0;

    sx_batch_read(&batch, row->state < 0 ? NULL : list, session->terms.items);
    for (int i = 0; session->queue && i < batch.count; i++)
        sx_work_queue_finish_item(session->queue, batch.items[i],
                                  row->state == SX_ITEM_DONE ? SX_ITEM_DONE : SX_ITEM_FAILED,
                                  sx_clock_steady());
    json_object_put(list);
    return rc;
}

static int restore_oar(void *stored, void *context)
{
    const struct row *row = stored;
    const struct restoring *restoring = context;
    struct sx_balance_session *session = restoring->session;
    int worker = row->worker_id.number;
    struct sx_batch held;

    if (worker < 0 || worker >= session->terms.workers ||
        sx_balance_session_seat(session, &row->worker_id) < 0)
        return -1;
    if (!session->queue)
        return 0;

    json_object *list = json_tokener_parse(row->list);

    sx_batch_read(&held, list, session->terms.items);
    json_object_put(list);
    sx_work_queue_join(
        session->queue, worker,
        sx_balance_session_slowdown(restoring->daemon, session->uid, row->worker_id.node));
    if (row->state != SX_WORKER_PRESENT)
        sx_work_queue_drop(session->queue, worker, false, sx_clock_steady());
    return sx_work_queue_hold(session->queue, worker, &held, sx_clock_steady());
}

static struct sx_balance_session *restore(struct sx_daemon *daemon, const struct row *stored,
                                          struct sx_error *err)
{
    struct sx_query notes = {"SELECT state, list FROM crew_notes WHERE crew = :crew ORDER BY rowid",
                             fields, stored};
    struct sx_query slots = {"SELECT * FROM crew_oars WHERE crew = :crew", fields, stored};
    struct sx_balance_session *session = calloc(1, sizeof(*session));
    struct restoring restoring = {daemon, session};
    struct row row = {0};

    sx_error_set(err, ENOMEM, "out of memory");
    if (!session)
        return NULL;
    *session = (struct sx_balance_session){NULL,
                                           stored->session,
                                           stored->uid,
                                           stored->worker_id,
                                           stored->complete,
                                           .touched = sx_clock_steady()};
    if (!SX_NEW(session->slots, session->terms.workers) ||
        sx_store_each(daemon->store, notes, fields, &row, restore_note, &restoring, err) < 0 ||
        sx_store_each(daemon->store, slots, fields, &row, restore_oar, &restoring, err) < 0) {
        destroy(session);
        return NULL;
    }
    LL_PREPEND(daemon->sessions, session);
    return session;
}

static int insert(struct sx_daemon *daemon, const struct row *row, struct sx_error *err)
{
    struct row stored = {.uid = row->uid};

    if (ask(daemon, "SELECT total(weight) AS weight FROM crews WHERE uid = :uid", &stored, err) < 0)
        return -1;
    if (stored.weight + row->weight > MOST_STORED_OF_USER)
        return sx_fail(err, ENOSPC, "your unfinished lists are over the limit of %d items",
                       MOST_STORED_OF_USER);
    return run(daemon,
               "INSERT INTO crews (uid, job, key, round, command, items, workers, policy, retries, "
               "weight, seen) VALUES (:uid, :job, :key, :round, :command, :items, :workers, "
               ":policy, :retries, :weight, :seen)",
               row, err);
}

struct sx_balance_session *sx_balance_session_find(struct sx_daemon *daemon, int64_t uid,
                                                   const struct sx_worker_id *worker_id,
                                                   bool create, struct sx_error *err)
{
    static const char select[] =
        "SELECT * FROM crews WHERE job = :job AND uid = :uid AND key = :key AND round = :round";
    struct row row = {*worker_id, .uid = uid, .seen = sx_clock_wall(),
                      .weight = weight_of(worker_id)};

    for (struct sx_balance_session *session = daemon->sessions; session; session = session->next)
        if (session->uid == uid && session->terms.job == worker_id->job &&
            session->terms.key == worker_id->key && session->terms.round == worker_id->round)
            return session;
    row.worker_id.node = "";

    int found = ask(daemon, select, &row, err);

    if (found == 0 && !create)
        found = sx_fail(err, ENOENT, "sextantd knows nothing of this work");
    if (found >= 0 && !has_room(daemon, &row))
        sx_balance_session_evict(daemon, IDLE_SECONDS);
    if (found >= 0 && !has_room(daemon, &row))
        found = sx_fail(err, ENOSPC, "sextantd has no room for so many more items now");
    if (found == 0)
        found = insert(daemon, &row, err) < 0 ? -1 : ask(daemon, select, &row, err);
    return found > 0 ? restore(daemon, &row, err) : NULL;
}

struct sx_balance_session *sx_balance_session_latest(struct sx_daemon *daemon, int64_t uid,
                                                     int64_t job, struct sx_error *err)
{
    struct row row = {{job}, .uid = uid};
    int found = ask(daemon,
                    "SELECT * FROM crews WHERE job = :job AND :uid IN (uid, -1) "
                    "ORDER BY crew DESC LIMIT 1",
                    &row, err);

    if (found == 0)
        sx_error_set(err, ENOENT, "you have no job %lld that runs sextant balance", (long long)job);
    return found > 0 ? sx_balance_session_find(daemon, row.uid, &row.worker_id, false, err) : NULL;
}

bool sx_balance_shared(struct sx_daemon *daemon, int64_t uid, int64_t job)
{
    struct row row = {{job}, .uid = uid};

    return ask(daemon, "SELECT crew FROM crews WHERE job = :job AND uid = :uid LIMIT 1", &row,
               NULL) > 0;
}

static int run_with(struct sx_daemon *daemon, const char *sql, struct row row, const int *items,
                    int count, struct sx_error *err)
{
    json_object *list = json_object_new_array();

    for (int i = 0; list && i < count; i++)
        json_object_array_add(list, json_object_new_int(items[i]));
    row.list = sx_json_text(list);

    int rc = run(daemon, sql, &row, err);

    json_object_put(list);
    return rc;
}

/* A list that is done keeps its row and its places, to tell latecomers so. */
static int complete(struct sx_daemon *daemon, struct sx_balance_session *session, struct row *row,
                    struct sx_error *err)
{
    const struct sx_work_queue *queue = session->queue;

    session->complete = row->complete = true;
    row->weight = CREW_WEIGHT + session->terms.workers;
    row->usual_s_per_size =
        queue->speed_model.measured == 0
            ? NAN
            : sx_speed_model_estimate(&queue->speed_model, &(struct sx_speed_filter){0}).slowness *
                  sx_speed_model_cost(&queue->speed_model, 1) / queue->mean_size;
    return run(daemon, "DELETE FROM crew_notes WHERE crew = :crew", row, err) < 0
               ? -1
               : run(daemon,
                     "UPDATE crews SET complete = 1, weight = :weight, usual = :usual "
                     "WHERE crew = :crew",
                     row, err);
}

static int save(struct sx_daemon *daemon, struct sx_balance_session *session, int number,
                const struct sx_work_request *request, struct sx_error *err)
{
    static const struct sx_worker gone = {SX_WORKER_GONE};
    const struct sx_work_queue *queue = session->queue;
    const struct sx_worker *worker = queue ? &queue->workers[number] : &gone;
    struct row row = {session->slots[number].worker_id, session->number, .state = worker->state,
                      .seen = sx_clock_wall()};

    if (run_with(daemon,
                 "REPLACE INTO crew_oars VALUES (:crew, :number, :token, :task, :process, "
                 ":restarts, :node, :state, :list)",
                 row, worker->held, worker->held_count, err) < 0 ||
        run(daemon, "UPDATE crews SET seen = :seen WHERE crew = :crew AND seen < :seen - 60", &row,
            err) < 0)
        return -1;
    if (!queue || session->complete)
        return 0;
    if (queue->done == queue->count)
        return complete(daemon, session, &row, err);
    row.state = SX_ITEM_DONE;
    if (request->done.count &&
        run_with(daemon, ADD_NOTE, row, request->done.items, request->done.count, err) < 0)
        return -1;
    row.state = SX_ITEM_FAILED;
    return request->failed >= 0 && queue->items[request->failed].state == SX_ITEM_FAILED
               ? run_with(daemon, ADD_NOTE, row, &request->failed, 1, err)
               : 0;
}

void sx_balance_session_save(struct sx_daemon *daemon, struct sx_balance_session *session,
                             int worker, const struct sx_work_request *request)
{
    bool sound = !sx_store_fault(daemon->store);
    struct sx_error err;

    if ((sx_store_begin(daemon->store, &err) < 0 ||
         sx_store_end(daemon->store, save(daemon, session, worker, request, &err), &err) < 0) &&
        sound)
        sx_log("%s", err.text);
}

int sx_balance_session_age(struct sx_daemon *daemon, struct sx_error *err)
{
#define OLD " WHERE crew IN (SELECT crew FROM crews WHERE seen < :seen ORDER BY crew LIMIT 20)"
    struct row row = {.seen = sx_clock_wall() - KEPT_SECONDS};

    return run(daemon, "DELETE FROM crew_notes" OLD, &row, err) < 0 ||
                   run(daemon, "DELETE FROM crew_oars" OLD, &row, err) < 0 ||
                   run(daemon, "DELETE FROM crews" OLD, &row, err) < 0
               ? -1
               : 0;
}
