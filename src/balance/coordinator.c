#include "balance/coordinator.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "balance/progress.h"
#include "balance/session.h"
#include "common/array.h"
#include "common/clock.h"

#define MIN_HEARTBEAT_S 2.0
#define LOADER_TIMEOUT_S 30.0

enum {
    HEARTBEATS_PER_S = 200,    /* of a whole session */
    MAX_MISSED_HEARTBEATS = 6, /* after which a worker counts as dead */
    MAX_ROUNDS = 1000,
};

static double heartbeat_s(const struct sx_session *session)
{
    return fmax(MIN_HEARTBEAT_S, (double)session->first.workers / HEARTBEATS_PER_S);
}

static bool has_pending_tasks(const struct sx_coordinator_job *job)
{
    for (int i = 0; i < job->count; i++)
        if (job->records[i]->state == SX_JOB_READY || job->records[i]->state == SX_JOB_WAITING)
            return true;
    return false;
}

/* A task that the snapshot does not show as running has started since. */
static double deadline_of(const struct sx_coordinator_job *job, int task)
{
    double deadline = NAN;

    for (int i = 0; i < job->count; i++) {
        const struct sx_job *record = job->records[i];
        double limit = record->limit > 0 ? (double)record->limit : INFINITY;

        if (record->state == SX_JOB_RUNNING && record->task == task)
            return (double)record->start + limit;
        if (record->state != SX_JOB_RUNNING)
            deadline = fmin(deadline, job->as_of + limit);
    }
    return deadline;
}

static const char *refusal_of(int64_t uid, const struct sx_worker_id *id,
                              const struct sx_coordinator_job *job)
{
    if (id->job <= 0 || !id->token || id->items < 1 || id->items > SX_MAX_ITEMS ||
        id->workers < 1 || id->workers > SX_MAX_WORKERS || id->policy < 0 ||
        id->policy >= SX_POLICIES || id->retries < 0 || id->retries > SX_MAX_RETRIES ||
        id->number < -1 || id->number >= id->workers || id->round < -1 || id->round >= MAX_ROUNDS ||
        strlen(id->node) > 255)
        return "the request has a figure that is missing or out of range";
    if (job->count > 0 && job->records[0]->uid != uid)
        return "only the owner of a job can join in its work";
    return NULL;
}

/* The worker's own slot if it has had one, or else a free one, or else -1. */
static int slot_for(const struct sx_session *session, const struct sx_worker_id *id)
{
    int vacant = -1;

    if (id->number >= 0)
        return id->number < session->first.workers ? id->number : -1;
    for (int w = session->first.workers - 1; w >= 0; w--) {
        const struct sx_worker_id *holder = &session->slots[w].id;

        if (holder->token && holder->task == id->task && holder->process == id->process)
            return w;
        vacant = holder->token ? vacant : w;
    }
    return vacant;
}

/* A new worker whose slot was taken in the same start of its task runs the line once more, and so
 * belongs to the next round. Sets the worker's round and number. */
static struct sx_session *session_for(struct sx_coordinator *coordinator, int64_t uid,
                                      struct sx_worker_id *id, struct sx_error *err)
{
    bool is_new = id->round < 0;

    for (id->round = SX_MAX(id->round, 0); id->round < MAX_ROUNDS; id->round++) {
        struct sx_session *session = sx_session_get(coordinator, uid, id, err);
        int slot = session ? slot_for(session, id) : -1;

        if (!session)
            return NULL;
        if (slot < 0 || session->first.items != id->items)
            break;

        const struct sx_worker_id *holder = &session->slots[slot].id;

        if (!is_new || !holder->token || holder->token == id->token ||
            holder->restarts < id->restarts) {
            id->number = slot;
            return session;
        }
    }
    sx_error_set(err, ENOSPC, "there is no place for another worker");
    return NULL;
}

/* Advances the session's clock, and drops the workers that have missed their heartbeats. */
static void note_heartbeat(struct sx_session *session, int worker)
{
    double now = sx_clock_steady();

    session->clock += fmin(now - session->touched, 1.5 * heartbeat_s(session));
    session->touched = now;
    session->slots[worker].heard = session->clock;
    if (!session->queue || session->clock < session->swept + 1)
        return;
    session->swept = session->clock;
    for (int w = 0; w < session->first.workers; w++) {
        if (session->queue->workers[w].state == SX_WORKER_PRESENT &&
            session->clock >
                session->slots[w].heard + MAX_MISSED_HEARTBEATS * heartbeat_s(session)) {
            sx_work_queue_drop(session->queue, w, true, now);
            sx_session_save(session, w, &(struct sx_work_request){.failed = -1});
        }
    }
}

/* One worker sends the sizes, so that only one has to look at every file. */
static int load_sizes(struct sx_session *session, int64_t token, const json_object *message,
                      json_object *answer, struct sx_error *err)
{
    json_object *sizes = sx_json_get(message, "sizes");

    if (sx_json_length(sizes) > 0 && sx_json_number(message, "first", -1) == session->loaded) {
        if (sx_session_add_sizes(session, sizes, err) < 0)
            return -1;
        session->loader = 0;
    }
    if (!session->queue && (!session->loader || session->loader == token ||
                            session->clock > session->loader_heard + LOADER_TIMEOUT_S)) {
        session->loader = token;
        session->loader_heard = session->clock;
        sx_json_set_number(answer, "wanted", session->loaded);
    }
    return 0;
}

/* A task that was requeued takes its old slot, and what had failed is tried anew. */
static int take_slot(struct sx_session *session, const struct sx_worker_id *id)
{
    if (session->queue && session->slots[id->number].id.token) {
        sx_work_queue_drop(session->queue, id->number, true, sx_clock_steady());
        sx_work_queue_retry_failed(session->queue);
    }
    return sx_session_assign_slot(session, id);
}

/* False if neither the snapshot nor the worker has told the time limit. */
static bool limit_time(struct sx_session_slot *slot, const struct sx_coordinator_job *job,
                       const json_object *message, struct sx_work_request *request)
{
    if (slot->deadline_as_of != job->as_of) {
        double deadline = deadline_of(job, slot->id.task);

        slot->deadline_as_of = job->as_of;
        slot->deadline = isnan(deadline) ? slot->deadline : deadline;
    }
    request->time_left =
        fmin(request->time_left, fmin(slot->deadline - sx_clock_wall(),
                                      sx_json_number(message, "slurm_time_left", NAN)));
    return !isnan(slot->deadline) ||
           json_object_get_boolean(sx_json_get(message, "sends_time_left"));
}

static void report_speeds(const struct sx_session *session)
{
    int count = session->first.workers;
    const char **nodes = SX_NEW(nodes, count);
    double *effects = SX_NEW(effects, count);

    for (int w = 0; nodes && effects && w < count; w++) {
        nodes[w] = session->slots[w].id.node;
        effects[w] = sx_progress_effect(session->queue, w);
    }
    if (nodes && effects)
        session->coordinator->measured(session->coordinator->context, session->uid, nodes, effects,
                                       count);
    free(nodes);
    free(effects);
}

static int assign(struct sx_session *session, int worker, const struct sx_coordinator_job *job,
                  const struct sx_work_request *request, struct sx_work_reply *reply)
{
    struct sx_work_queue *queue = session->queue;
    bool finished = sx_work_queue_finished(queue);

    if (queue->workers[worker].state != SX_WORKER_PRESENT) {
        sx_session_join(session, worker);
        session->joined = sx_clock_wall();
    }

    /* An older snapshot shows tasks as pending that have joined already. */
    bool more_will_join = queue->present == 1 && queue->joined < session->first.workers &&
                          job->as_of > session->joined && has_pending_tasks(job);

    if (sx_work_queue_assign(queue, worker, request, more_will_join, sx_clock_steady(), reply) < 0)
        return -1;
    reply->remaining = sx_progress_remaining(queue, sx_clock_steady());
    if (!finished && sx_work_queue_finished(queue))
        report_speeds(session);
    return 0;
}

int sx_coordinator_answer(struct sx_coordinator *coordinator, int64_t uid, struct sx_worker_id *id,
                          const struct sx_coordinator_job *job, const json_object *message,
                          json_object *answer, struct sx_error *err)
{
    if (refusal_of(uid, id, job)) {
        sx_json_set_string(answer, "refusal", refusal_of(uid, id, job));
        return 0;
    }

    struct sx_session *session = session_for(coordinator, uid, id, err);

    if (!session)
        return -1;
    note_heartbeat(session, id->number);
    if (!session->complete && !session->queue &&
        load_sizes(session, id->token, message, answer, err) < 0)
        return -1;
    if (!session->complete && !session->queue)
        return 0;

    struct sx_session_slot *slot = &session->slots[id->number];
    bool arrived = slot->id.token != id->token;
    struct sx_work_reply reply = {.action = SX_WORK_END, .total = id->items, .done = id->items};
    struct sx_work_request request;

    if (arrived && take_slot(session, id) < 0)
        return sx_fail_memory(err);
    sx_work_request_read(&request, sx_json_get(message, "request"), id->items);
    if (session->queue && !sx_work_queue_finished(session->queue) &&
        !limit_time(slot, job, message, &request)) {
        sx_json_set_bool(answer, "send_time_left", true);
        return 0;
    }
    if (session->queue && assign(session, id->number, job, &request, &reply) < 0)
        return sx_fail_memory(err);
    if (arrived || reply.action != SX_WORK_WAIT || request.done.count || request.failed >= 0)
        sx_session_save(session, id->number, &request);
    sx_work_reply_write(&reply, sx_json_set_object(answer, "reply"));
    sx_json_set_number(answer, "number", id->number);
    sx_json_set_number(answer, "round", id->round);
    sx_json_set_number(answer, "heartbeat_s", heartbeat_s(session));
    return 0;
}

int sx_coordinator_status(struct sx_coordinator *coordinator, int64_t uid, int64_t job, bool queued,
                          json_object *answer, struct sx_error *err)
{
    struct sx_balance_row row = {.uid = uid, .worker = {.job = job, .round = -1}};
    int found = coordinator->storage->find(*coordinator->store, &row, err);
    const struct sx_session *session =
        found > 0 ? sx_session_get(coordinator, row.uid, &row.worker, err) : NULL;

    if (found == 0)
        return sx_fail(err, ENOENT, "you have no job %lld that runs sextant balance",
                       (long long)job);
    if (!session)
        return -1;
    sx_json_set_bool(
        answer, "ended",
        session->complete || (session->queue && sx_work_queue_finished(session->queue)) ||
            (!queued &&
             sx_clock_steady() > session->touched + MAX_MISSED_HEARTBEATS * heartbeat_s(session)));
    if (session->queue) {
        sx_progress_write(session->queue, sx_clock_steady(), answer);
    } else if (session->complete) {
        sx_json_set_number(answer, "items", session->first.items);
        sx_json_set_number(answer, "done", session->first.items);
        sx_json_set_number(answer, "failed", 0);
    }

    json_object *workers = sx_json_get(answer, "workers");

    for (int i = 0; i < sx_json_length(workers); i++) {
        json_object *entry = json_object_array_get_idx(workers, i);

        sx_json_set_string(entry, "node",
                           session->slots[(int)sx_json_number(entry, "worker", 0)].id.node);
    }
    return 0;
}
