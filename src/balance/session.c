#include "balance/session.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <utlist.h>

#include "common/array.h"
#include "common/clock.h"

#define BATCH_S 0.25
#define IDLE_S 30.0 /* after which a session makes room for another */

/* Weights; see struct sx_balance_row. An item weighs 1. */
enum {
    WORKER_WEIGHT = 40,
    SESSION_WEIGHT = 200,
    MAX_OF_USER = 6000000,
    MAX_IN_MEMORY = 12000000,
    MAX_STORED_OF_USER = 50000000,
};

static double weight_of(const struct sx_worker_id *id)
{
    return SESSION_WEIGHT + id->items + (double)WORKER_WEIGHT * id->workers;
}

static void destroy(struct sx_session *session)
{
    for (int w = 0; session->slots && w < session->first.workers; w++)
        free((char *)session->slots[w].id.node);
    sx_work_queue_destroy(session->queue);
    free(session->slots);
    free(session->sizes);
    free(session);
}

void sx_coordinator_evict(struct sx_coordinator *coordinator, double silence_s)
{
    for (struct sx_session **link = &coordinator->sessions, *session; (session = *link);) {
        if (sx_clock_steady() - session->touched < silence_s) {
            link = &session->next;
        } else {
            *link = session->next;
            destroy(session);
        }
    }
}

static bool has_room(const struct sx_coordinator *coordinator, const struct sx_balance_row *row)
{
    double all = weight_of(&row->worker), own = all;

    for (const struct sx_session *other = coordinator->sessions; other; other = other->next) {
        all += weight_of(&other->first);
        own += other->uid == row->uid ? weight_of(&other->first) : 0;
    }
    return all <= MAX_IN_MEMORY && own <= MAX_OF_USER;
}

int sx_session_assign_slot(struct sx_session *session, const struct sx_worker_id *id)
{
    struct sx_session_slot *slot = &session->slots[id->number];
    char *node = strdup(id->node);

    if (!node)
        return -1;
    free((char *)slot->id.node);
    *slot = (struct sx_session_slot){.id = *id, .heard = session->clock, .deadline = NAN};
    slot->id.node = node;
    return 0;
}

void sx_session_join(struct sx_session *session, int worker)
{
    const struct sx_coordinator *coordinator = session->coordinator;

    sx_work_queue_join(
        session->queue, worker,
        coordinator->slowdown(coordinator->context, session->uid, session->slots[worker].id.node));
}

static int append_sizes(struct sx_session *session, const json_object *sizes)
{
    const struct sx_coordinator *coordinator = session->coordinator;
    const struct sx_worker_id *first = &session->first;

    if (!session->sizes && !SX_NEW(session->sizes, first->items))
        return -1;
    for (int i = 0; i < sx_json_length(sizes) && session->loaded < first->items; i++) {
        double size = sx_json_as_number(json_object_array_get_idx(sizes, i));

        session->sizes[session->loaded++] = size < 0      ? SX_ALREADY_DONE
                                            : size > 1e30 ? NAN
                                                          : (float)size;
    }
    if (session->loaded < first->items)
        return 0;

    struct sx_balance_row row = {.uid = session->uid, .worker = *first};
    struct sx_work_queue_opts opts = {
        .policy = first->policy,
        .workers = first->workers,
        .retries = first->retries,
        .batch_s = BATCH_S,
        .usual_s_per_size = coordinator->storage->usual_s_per_size(*coordinator->store, &row)};

    session->queue = sx_work_queue_create(session->sizes, first->items, &opts, sx_clock_steady());
    session->sizes = NULL;
    session->loaded = session->queue ? session->loaded : 0;
    return session->queue ? 0 : -1;
}

int sx_session_add_sizes(struct sx_session *session, json_object *sizes, struct sx_error *err)
{
    struct sx_balance_row row = {
        .session = session->number, .state = -1, .list = sx_json_text(sizes)};

    if (session->coordinator->storage->add_list(*session->coordinator->store, &row, err) < 0)
        return -1;
    return append_sizes(session, sizes) < 0 ? sx_fail_memory(err) : 0;
}

static int restore_list(void *stored, void *context)
{
    const struct sx_balance_row *row = stored;
    struct sx_session *session = context;
    json_object *list = json_tokener_parse(row->list);
    struct sx_batch batch;
    int rc = row->state < 0 && !session->queue ? append_sizes(session, list) : 0;

    sx_batch_read(&batch, row->state < 0 ? NULL : list, session->first.items);
    for (int i = 0; session->queue && i < batch.count; i++)
        sx_work_queue_finish_item(session->queue, batch.items[i],
                                  row->state == SX_ITEM_DONE ? SX_ITEM_DONE : SX_ITEM_FAILED,
                                  sx_clock_steady());
    json_object_put(list);
    return rc;
}

static int restore_worker(void *stored, void *context)
{
    const struct sx_balance_row *row = stored;
    struct sx_session *session = context;
    int worker = row->worker.number;
    struct sx_batch held;

    if (worker < 0 || worker >= session->first.workers ||
        sx_session_assign_slot(session, &row->worker) < 0)
        return -1;
    if (!session->queue)
        return 0;

    json_object *list = json_tokener_parse(row->list);

    sx_batch_read(&held, list, session->first.items);
    json_object_put(list);
    sx_session_join(session, worker);
    if (row->state != SX_WORKER_PRESENT)
        sx_work_queue_drop(session->queue, worker, false, sx_clock_steady());
    return sx_work_queue_hold(session->queue, worker, &held, sx_clock_steady());
}

static struct sx_session *restore(struct sx_coordinator *coordinator,
                                  const struct sx_balance_row *row, struct sx_error *err)
{
    struct sx_session *session = calloc(1, sizeof(*session));

    sx_error_set(err, ENOMEM, "out of memory");
    if (!session)
        return NULL;
    *session = (struct sx_session){.coordinator = coordinator,
                                   .number = row->session,
                                   .uid = row->uid,
                                   .first = row->worker,
                                   .complete = row->complete,
                                   .touched = sx_clock_steady()};
    if (!SX_NEW(session->slots, session->first.workers) ||
        coordinator->storage->read(*coordinator->store, row->session, restore_list, restore_worker,
                                   session, err) < 0) {
        destroy(session);
        return NULL;
    }
    LL_PREPEND(coordinator->sessions, session);
    return session;
}

struct sx_session *sx_session_get(struct sx_coordinator *coordinator, int64_t uid,
                                  const struct sx_worker_id *id, struct sx_error *err)
{
    const struct sx_balance_storage *storage = coordinator->storage;
    struct sx_balance_row row = {
        .uid = uid, .worker = *id, .weight = weight_of(id), .seen = sx_clock_wall()};

    for (struct sx_session *session = coordinator->sessions; session; session = session->next)
        if (session->uid == uid && session->first.job == id->job && session->first.key == id->key &&
            session->first.round == id->round)
            return session;
    row.worker.node = ""; /* the session outlasts the message */

    int found = storage->find(*coordinator->store, &row, err);

    if (found >= 0 && !has_room(coordinator, &row))
        sx_coordinator_evict(coordinator, IDLE_S);
    if (found >= 0 && !has_room(coordinator, &row))
        found = sx_fail(err, ENOSPC, "sextantd has no room for so many more items now");
    if (found == 0 &&
        (found = storage->insert(*coordinator->store, &row, MAX_STORED_OF_USER, err)) > 0)
        found = storage->find(*coordinator->store, &row, err);
    if (found == 0)
        sx_error_set(err, ENOSPC, "your unfinished lists are over the limit of %d items",
                     MAX_STORED_OF_USER);
    return found > 0 ? restore(coordinator, &row, err) : NULL;
}

/* The text belongs to owner, which is an array. */
static const char *list_text(json_object *owner, const int *items, int count)
{
    json_object *list = json_object_new_array();

    for (int i = 0; list && i < count; i++)
        json_object_array_add(list, json_object_new_int(items[i]));
    if (owner && json_object_array_add(owner, list) == 0)
        return sx_json_text(list);
    json_object_put(list);
    return "[]";
}

void sx_session_save(struct sx_session *session, int number, const struct sx_work_request *request)
{
    static const struct sx_worker gone = {.state = SX_WORKER_GONE};
    const struct sx_coordinator *coordinator = session->coordinator;
    const struct sx_work_queue *queue = session->complete ? NULL : session->queue;
    const struct sx_worker *worker = session->queue ? &session->queue->workers[number] : &gone;
    json_object *texts = json_object_new_array();
    struct sx_balance_row row = {.session = session->number,
                                 .worker = session->slots[number].id,
                                 .state = worker->state,
                                 .list = list_text(texts, worker->held, worker->held_count),
                                 .seen = sx_clock_wall()};
    struct sx_balance_row lists[2];
    struct sx_error err;
    int count = 0;

    if (queue && request->done.count > 0)
        lists[count++] = (struct sx_balance_row){
            .session = session->number,
            .state = SX_ITEM_DONE,
            .list = list_text(texts, request->done.items, request->done.count)};
    if (queue && request->failed >= 0 && queue->items[request->failed].state == SX_ITEM_FAILED)
        lists[count++] = (struct sx_balance_row){.session = session->number,
                                                 .state = SX_ITEM_FAILED,
                                                 .list = list_text(texts, &request->failed, 1)};
    if (queue && queue->done == queue->count) {
        const struct sx_speed_model *model = &queue->speed_model;

        session->complete = row.complete = true;
        row.weight = SESSION_WEIGHT + session->first.workers;
        row.usual_s_per_size =
            model->measured == 0
                ? NAN
                : sx_speed_model_estimate(model, &(struct sx_speed_filter){0}).slowness *
                      sx_speed_model_cost(model, 1) / queue->mean_size;
    }
    if (coordinator->storage->save_worker(*coordinator->store, &row, lists, count, &err) < 0)
        coordinator->not_saved(coordinator->context, &err);
    json_object_put(texts);
}
