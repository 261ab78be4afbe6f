#include <math.h>
#include <string.h>

#include "balance/progress.h"
#include "common/array.h"
#include "common/clock.h"
#include "sextantd/rpc_balance.h"
#include "sextantd/balance_session.h"
#include "sextantd/pipeline_lookup.h"

/* Seconds. */
#define LEAST_BEAT 2.0
#define LOADER_PATIENCE 30.0
#define FRESH 10.0 /* for a snapshot */
#define FORGOTTEN 300.0

enum {
    BEATS_A_SECOND = 200, /* of a whole crew */
    MISSED_BEATS = 6,     /* after which a worker counts as dead */
    MOST_ROUNDS = 1000,
};

static double beat_of(const struct sx_balance_session *session)
{
    return fmax(LEAST_BEAT, (double)session->terms.workers / BEATS_A_SECOND);
}

static const struct sx_stage *stage_of(const struct sx_daemon *daemon, int64_t job)
{
    int stage = sx_pipelines_stage(&daemon->engine->pipelines, job);

    return stage < 0 || sx_clock_wall() > daemon->engine->snapshot.now + FRESH
               ? NULL
               : &daemon->engine->pipelines.stages[stage];
}

static bool has_pending_tasks(const struct sx_stage *stage)
{
    for (int i = 0; stage && i < stage->job_count; i++)
        if (stage->jobs[i]->state == SX_JOB_READY || stage->jobs[i]->state == SX_JOB_WAITING)
            return true;
    return false;
}

/* A task that the snapshot does not show as running has started since. */
static double deadline_of(const struct sx_daemon *daemon, const struct sx_worker_id *worker_id)
{
    const struct sx_stage *stage = stage_of(daemon, worker_id->job);
    double deadline = NAN;

    for (int i = 0; stage && i < stage->job_count; i++) {
        const struct sx_job *job = stage->jobs[i];
        double limit = job->limit > 0 ? (double)job->limit : INFINITY;

        if (job->state == SX_JOB_RUNNING && job->task == worker_id->task)
            return (double)job->start + limit;
        if (job->state != SX_JOB_RUNNING)
            deadline = fmin(deadline, daemon->engine->snapshot.now + limit);
    }
    return deadline;
}

static const char *fault_of(const struct sx_rpc *rpc, const struct sx_worker_id *worker_id)
{
    const struct sx_stage *stage = stage_of(rpc->daemon, worker_id->job);

    if (worker_id->job <= 0 || !worker_id->token || worker_id->items < 1 ||
        worker_id->items > SX_MAX_ITEMS || worker_id->workers < 1 ||
        worker_id->workers > SX_MAX_WORKERS || worker_id->policy < 0 ||
        worker_id->policy >= SX_POLICIES || worker_id->retries < 0 ||
        worker_id->retries > SX_MAX_RETRIES || worker_id->number < -1 ||
        worker_id->number >= worker_id->workers || worker_id->round < -1 ||
        worker_id->round >= MOST_ROUNDS || strlen(worker_id->node) > 255)
        return "the request has a figure that is missing or out of range";
    if (stage && stage->jobs[0]->uid != rpc->uid)
        return "only the owner of a job can join in its work";
    return NULL;
}

/* The member's own place if it has had one, or else a free one, or else -1. */
static int place_of(const struct sx_balance_session *session, const struct sx_worker_id *worker_id)
{
    int vacant = -1;

    if (worker_id->number >= 0)
        return worker_id->number < session->terms.workers ? worker_id->number : -1;
    for (int w = session->terms.workers - 1; w >= 0; w--) {
        const struct sx_worker_id *there = &session->slots[w].worker_id;

        if (there->token && there->task == worker_id->task && there->process == worker_id->process)
            return w;
        vacant = there->token ? vacant : w;
    }
    return vacant;
}

/* A newcomer whose place was taken in the same start of its task runs the line once more, and so
 * belongs to the next round. */
static struct sx_balance_session *crew_for(struct sx_rpc *rpc, struct sx_worker_id *worker_id)
{
    bool newcomer = worker_id->round < 0;

    for (worker_id->round = SX_MAX(worker_id->round, 0); worker_id->round < MOST_ROUNDS;
         worker_id->round++) {
        struct sx_balance_session *session =
            sx_balance_session_find(rpc->daemon, rpc->uid, worker_id, true, &rpc->err);
        int place = session ? place_of(session, worker_id) : -1;

        if (!session)
            return NULL;
        if (place < 0 || session->terms.items != worker_id->items)
            break;

        const struct sx_worker_id *there = &session->slots[place].worker_id;

        if (!newcomer || !there->token || there->token == worker_id->token ||
            there->restarts < worker_id->restarts) {
            worker_id->number = place;
            return session;
        }
    }
    sx_error_set(&rpc->err, ENOSPC, "there is no place for another worker");
    return NULL;
}

static void tick(struct sx_daemon *daemon, struct sx_balance_session *session, int heard)
{
    double now = sx_clock_steady();

    session->clock += fmin(now - session->touched, 1.5 * beat_of(session));
    session->touched = now;
    session->slots[heard].heard = session->clock;
    if (!session->queue || session->clock < session->swept + 1)
        return;
    session->swept = session->clock;
    for (int w = 0; w < session->terms.workers; w++) {
        if (session->queue->workers[w].state == SX_WORKER_PRESENT &&
            session->clock > session->slots[w].heard + MISSED_BEATS * beat_of(session)) {
            sx_work_queue_drop(session->queue, w, true, now);
            sx_balance_session_save(daemon, session, w, &(struct sx_work_request){.failed = -1});
        }
    }
}

/* One member sends the sizes, so that only one has to look at every file. */
static int load(struct sx_rpc *rpc, struct sx_balance_session *session,
                const struct sx_worker_id *worker_id)
{
    json_object *sizes = sx_json_get(rpc->request, "sizes");

    if (sx_json_length(sizes) > 0 && sx_json_number(rpc->request, "first", -1) == session->loaded) {
        if (sx_balance_session_load(rpc->daemon, session, sizes, &rpc->err) < 0)
            return -1;
        session->loader = 0;
    }
    if (!session->queue && (!session->loader || session->loader == worker_id->token ||
                            session->clock > session->loader_heard + LOADER_PATIENCE)) {
        session->loader = worker_id->token;
        session->loader_heard = session->clock;
        sx_json_set_number(rpc->answer, "wanted", session->loaded);
    }
    return 0;
}

/* A task that was requeued takes its old place, and what had failed is tried anew. */
static int seat(struct sx_balance_session *session, const struct sx_worker_id *worker_id)
{
    if (session->queue && session->slots[worker_id->number].worker_id.token) {
        sx_work_queue_drop(session->queue, worker_id->number, true, sx_clock_steady());
        sx_work_queue_retry_failed(session->queue);
    }
    return sx_balance_session_seat(session, worker_id);
}

/* False if neither the snapshot nor the worker has told the time limit. */
static bool limit_time(struct sx_rpc *rpc, struct sx_worker_slot *slot,
                       const struct sx_worker_id *worker_id, struct sx_work_request *request)
{
    if (slot->snapshot != rpc->daemon->engine->snapshots) {
        double deadline = deadline_of(rpc->daemon, worker_id);

        slot->snapshot = rpc->daemon->engine->snapshots;
        slot->deadline = isnan(deadline) ? slot->deadline : deadline;
    }
    request->time_left =
        fmin(request->time_left, fmin(slot->deadline - sx_clock_wall(),
                                      sx_json_number(rpc->request, "slurm_time_left", NAN)));
    return !isnan(slot->deadline) ||
           json_object_get_boolean(sx_json_get(rpc->request, "sends_time_left"));
}

static int request_work(struct sx_rpc *rpc, struct sx_balance_session *session,
                        const struct sx_worker_id *worker_id, struct sx_work_request *request,
                        struct sx_work_reply *reply)
{
    struct sx_daemon *daemon = rpc->daemon;
    struct sx_work_queue *queue = session->queue;
    bool finished = sx_work_queue_finished(queue);

    if (queue->workers[worker_id->number].state != SX_WORKER_PRESENT) {
        sx_work_queue_join(queue, worker_id->number,
                           sx_balance_session_slowdown(daemon, session->uid, worker_id->node));
        session->joined = sx_clock_wall();
    }

    /* An older snapshot shows tasks as pending that have come already. */
    bool more_will_join = queue->present == 1 && queue->joined < session->terms.workers &&
                          daemon->engine->snapshot.now > session->joined &&
                          has_pending_tasks(stage_of(daemon, worker_id->job));

    if (sx_work_queue_assign(queue, worker_id->number, request, more_will_join, sx_clock_steady(),
                             reply) < 0)
        return sx_fail_memory(&rpc->err);
    reply->remaining = sx_progress_remaining(queue, sx_clock_steady());
    if (!finished && sx_work_queue_finished(queue))
        sx_balance_session_teach(daemon, session);
    return 0;
}

static int handle_balance(struct sx_rpc *rpc)
{
    struct sx_worker_id worker_id;
    struct sx_work_request request;

    sx_fields_read(sx_worker_id_fields, &worker_id, sx_json_get(rpc->request, "worker"));
    if (fault_of(rpc, &worker_id)) {
        sx_json_set_string(rpc->answer, "refusal", fault_of(rpc, &worker_id));
        return 0;
    }

    struct sx_balance_session *session = crew_for(rpc, &worker_id);

    if (!session)
        return -1;
    tick(rpc->daemon, session, worker_id.number);
    if (!session->complete && !session->queue && load(rpc, session, &worker_id) < 0)
        return -1;
    if (!session->complete && !session->queue)
        return 0;

    struct sx_worker_slot *slot = &session->slots[worker_id.number];
    bool arrived = slot->worker_id.token != worker_id.token;
    struct sx_work_reply reply = {SX_WORK_END, .total = worker_id.items, .done = worker_id.items};

    if (arrived && seat(session, &worker_id) < 0)
        return sx_fail_memory(&rpc->err);
    sx_work_request_read(&request, sx_json_get(rpc->request, "request"), worker_id.items);
    if (session->queue && !sx_work_queue_finished(session->queue) &&
        !limit_time(rpc, slot, &worker_id, &request)) {
        sx_json_set_bool(rpc->answer, "send_time_left", true);
        return 0;
    }
    if (session->queue && request_work(rpc, session, &worker_id, &request, &reply) < 0)
        return -1;
    if (arrived || reply.action != SX_WORK_WAIT || request.done.count || request.failed >= 0)
        sx_balance_session_save(rpc->daemon, session, worker_id.number, &request);
    sx_work_reply_write(&reply, sx_json_set_object(rpc->answer, "reply"));
    sx_json_set_number(rpc->answer, "number", worker_id.number);
    sx_json_set_number(rpc->answer, "round", worker_id.round);
    sx_json_set_number(rpc->answer, "heartbeat_s", beat_of(session));
    return 0;
}

static int handle_status(struct sx_rpc *rpc)
{
    int64_t job = json_object_get_int64(sx_json_get(rpc->request, "job"));

    if (!stage_of(rpc->daemon, job) && !sx_balance_shared(rpc->daemon, rpc->uid, job))
        sx_pipeline_lookup_await_snapshot(rpc);

    const struct sx_stage *stage = stage_of(rpc->daemon, job);
    const struct sx_balance_session *session =
        sx_balance_session_latest(rpc->daemon, rpc->admin ? -1 : (int64_t)rpc->uid, job, &rpc->err);

    if (!session)
        return errno == ENOENT && stage && (rpc->admin || stage->jobs[0]->uid == rpc->uid) ? 0 : -1;
    sx_json_set_bool(
        rpc->answer, "ended",
        session->complete || (session->queue && sx_work_queue_finished(session->queue)) ||
            (!stage && sx_clock_steady() > session->touched + MISSED_BEATS * beat_of(session)));
    if (session->queue) {
        sx_progress_write(session->queue, sx_clock_steady(), rpc->answer);
    } else if (session->complete) {
        sx_json_set_number(rpc->answer, "items", session->terms.items);
        sx_json_set_number(rpc->answer, "done", session->terms.items);
        sx_json_set_number(rpc->answer, "failed", 0);
    }

    json_object *workers = sx_json_get(rpc->answer, "workers");

    for (int i = 0; i < sx_json_length(workers); i++) {
        json_object *entry = json_object_array_get_idx(workers, i);

        sx_json_set_string(entry, "node",
                           session->slots[(int)sx_json_number(entry, "worker", 0)].worker_id.node);
    }
    return 0;
}

static int periodic(struct sx_daemon *daemon, struct sx_error *err)
{
    sx_balance_session_evict(daemon, FORGOTTEN);
    return sx_balance_session_age(daemon, err);
}

static void close_module(struct sx_daemon *daemon)
{
    sx_balance_session_evict(daemon, -INFINITY);
}

static const struct sx_route routes[] = {
    {"balance", SX_ANY_USER, handle_balance, .frequent = true},
    {"balance_status", SX_ANY_USER, handle_status},
    {0},
};

const struct sx_module sx_balance_module = {routes, sx_balance_session_recall_speeds, close_module,
                                            periodic};
