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

static double beat_of(const struct sx_balance_session *crew)
{
    return fmax(LEAST_BEAT, (double)crew->terms.workers / BEATS_A_SECOND);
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
static double deadline_of(const struct sx_daemon *daemon, const struct sx_worker_id *member)
{
    const struct sx_stage *stage = stage_of(daemon, member->job);
    double deadline = NAN;

    for (int i = 0; stage && i < stage->job_count; i++) {
        const struct sx_job *job = stage->jobs[i];
        double limit = job->limit > 0 ? (double)job->limit : INFINITY;

        if (job->state == SX_JOB_RUNNING && job->task == member->task)
            return (double)job->start + limit;
        if (job->state != SX_JOB_RUNNING)
            deadline = fmin(deadline, daemon->engine->snapshot.now + limit);
    }
    return deadline;
}

static const char *fault_of(const struct sx_rpc *rpc, const struct sx_worker_id *member)
{
    const struct sx_stage *stage = stage_of(rpc->daemon, member->job);

    if (member->job <= 0 || !member->token || member->items < 1 || member->items > SX_MAX_ITEMS ||
        member->workers < 1 || member->workers > SX_MAX_WORKERS || member->policy < 0 ||
        member->policy >= SX_POLICIES || member->retries < 0 || member->retries > SX_MAX_RETRIES ||
        member->number < -1 || member->number >= member->workers || member->round < -1 ||
        member->round >= MOST_ROUNDS || strlen(member->node) > 255)
        return "the request has a figure that is missing or out of range";
    if (stage && stage->jobs[0]->uid != rpc->uid)
        return "only the owner of a job can join in its work";
    return NULL;
}

/* The member's own place if it has had one, or else a free one, or else -1. */
static int place_of(const struct sx_balance_session *crew, const struct sx_worker_id *member)
{
    int vacant = -1;

    if (member->number >= 0)
        return member->number < crew->terms.workers ? member->number : -1;
    for (int w = crew->terms.workers - 1; w >= 0; w--) {
        const struct sx_worker_id *there = &crew->oars[w].member;

        if (there->token && there->task == member->task && there->process == member->process)
            return w;
        vacant = there->token ? vacant : w;
    }
    return vacant;
}

/* A newcomer whose place was taken in the same start of its task runs the line once more, and so
 * belongs to the next round. */
static struct sx_balance_session *crew_for(struct sx_rpc *rpc, struct sx_worker_id *member)
{
    bool newcomer = member->round < 0;

    for (member->round = SX_MAX(member->round, 0); member->round < MOST_ROUNDS; member->round++) {
        struct sx_balance_session *crew =
            sx_balance_session_find(rpc->daemon, rpc->uid, member, true, &rpc->err);
        int place = crew ? place_of(crew, member) : -1;

        if (!crew)
            return NULL;
        if (place < 0 || crew->terms.items != member->items)
            break;

        const struct sx_worker_id *there = &crew->oars[place].member;

        if (!newcomer || !there->token || there->token == member->token ||
            there->restarts < member->restarts) {
            member->number = place;
            return crew;
        }
    }
    sx_error_set(&rpc->err, ENOSPC, "there is no place for another worker");
    return NULL;
}

static void tick(struct sx_daemon *daemon, struct sx_balance_session *crew, int heard)
{
    double now = sx_clock_steady();

    crew->clock += fmin(now - crew->touched, 1.5 * beat_of(crew));
    crew->touched = now;
    crew->oars[heard].heard = crew->clock;
    if (!crew->share || crew->clock < crew->swept + 1)
        return;
    crew->swept = crew->clock;
    for (int w = 0; w < crew->terms.workers; w++) {
        if (crew->share->workers[w].presence == SX_WORKER_PRESENT &&
            crew->clock > crew->oars[w].heard + MISSED_BEATS * beat_of(crew)) {
            sx_work_queue_drop(crew->share, w, true, now);
            sx_balance_session_save(daemon, crew, w, &(struct sx_work_request){.failed = -1});
        }
    }
}

/* One member sends the sizes, so that only one has to look at every file. */
static int load(struct sx_rpc *rpc, struct sx_balance_session *crew,
                const struct sx_worker_id *member)
{
    json_object *sizes = sx_json_get(rpc->request, "sizes");

    if (sx_json_length(sizes) > 0 && sx_json_number(rpc->request, "first", -1) == crew->loaded) {
        if (sx_balance_session_load(rpc->daemon, crew, sizes, &rpc->err) < 0)
            return -1;
        crew->loader = 0;
    }
    if (!crew->share && (!crew->loader || crew->loader == member->token ||
                         crew->clock > crew->loader_heard + LOADER_PATIENCE)) {
        crew->loader = member->token;
        crew->loader_heard = crew->clock;
        sx_json_set_number(rpc->answer, "wanted", crew->loaded);
    }
    return 0;
}

/* A task that was requeued takes its old place, and what had failed is tried anew. */
static int seat(struct sx_balance_session *crew, const struct sx_worker_id *member)
{
    if (crew->share && crew->oars[member->number].member.token) {
        sx_work_queue_drop(crew->share, member->number, true, sx_clock_steady());
        sx_work_queue_retry_failed(crew->share);
    }
    return sx_balance_session_seat(crew, member);
}

/* False if neither the snapshot nor the worker has told the time limit. */
static bool limit_time(struct sx_rpc *rpc, struct sx_worker_slot *oar,
                       const struct sx_worker_id *member, struct sx_work_request *turn)
{
    if (oar->snapshot != rpc->daemon->engine->snapshots) {
        double deadline = deadline_of(rpc->daemon, member);

        oar->snapshot = rpc->daemon->engine->snapshots;
        oar->deadline = isnan(deadline) ? oar->deadline : deadline;
    }
    turn->time_left =
        fmin(turn->time_left, fmin(oar->deadline - sx_clock_wall(),
                                   sx_json_number(rpc->request, "slurm_time_left", NAN)));
    return !isnan(oar->deadline) ||
           json_object_get_boolean(sx_json_get(rpc->request, "timekeeper"));
}

static int take_turn(struct sx_rpc *rpc, struct sx_balance_session *crew,
                     const struct sx_worker_id *member, struct sx_work_request *turn,
                     struct sx_work_reply *grant)
{
    struct sx_daemon *daemon = rpc->daemon;
    struct sx_work_queue *share = crew->share;
    bool finished = sx_work_queue_finished(share);

    if (share->workers[member->number].presence != SX_WORKER_PRESENT) {
        sx_work_queue_join(share, member->number,
                           sx_balance_session_slowdown(daemon, crew->uid, member->node));
        crew->joined = sx_clock_wall();
    }

    /* An older snapshot shows tasks as pending that have come already. */
    bool relief = share->present == 1 && share->joined < crew->terms.workers &&
                  daemon->engine->snapshot.now > crew->joined &&
                  has_pending_tasks(stage_of(daemon, member->job));

    if (sx_work_queue_assign(share, member->number, turn, relief, sx_clock_steady(), grant) < 0)
        return sx_fail_memory(&rpc->err);
    grant->remaining = sx_progress_remaining(share, sx_clock_steady());
    if (!finished && sx_work_queue_finished(share))
        sx_balance_session_teach(daemon, crew);
    return 0;
}

static int handle_balance(struct sx_rpc *rpc)
{
    struct sx_worker_id member;
    struct sx_work_request turn;

    sx_fields_read(sx_worker_id_fields, &member, sx_json_get(rpc->request, "member"));
    if (fault_of(rpc, &member)) {
        sx_json_set_string(rpc->answer, "refusal", fault_of(rpc, &member));
        return 0;
    }

    struct sx_balance_session *crew = crew_for(rpc, &member);

    if (!crew)
        return -1;
    tick(rpc->daemon, crew, member.number);
    if (!crew->complete && !crew->share && load(rpc, crew, &member) < 0)
        return -1;
    if (!crew->complete && !crew->share)
        return 0;

    struct sx_worker_slot *oar = &crew->oars[member.number];
    bool arrived = oar->member.token != member.token;
    struct sx_work_reply grant = {SX_WORK_END, .total = member.items, .done = member.items};

    if (arrived && seat(crew, &member) < 0)
        return sx_fail_memory(&rpc->err);
    sx_work_request_read(&turn, sx_json_get(rpc->request, "turn"), member.items);
    if (crew->share && !sx_work_queue_finished(crew->share) &&
        !limit_time(rpc, oar, &member, &turn)) {
        sx_json_set_bool(rpc->answer, "keep_time", true);
        return 0;
    }
    if (crew->share && take_turn(rpc, crew, &member, &turn, &grant) < 0)
        return -1;
    if (arrived || grant.verdict != SX_WORK_WAIT || turn.done.count || turn.failed >= 0)
        sx_balance_session_save(rpc->daemon, crew, member.number, &turn);
    sx_work_reply_write(&grant, sx_json_set_object(rpc->answer, "grant"));
    sx_json_set_number(rpc->answer, "number", member.number);
    sx_json_set_number(rpc->answer, "round", member.round);
    sx_json_set_number(rpc->answer, "beat", beat_of(crew));
    return 0;
}

static int handle_status(struct sx_rpc *rpc)
{
    int64_t job = json_object_get_int64(sx_json_get(rpc->request, "job"));

    if (!stage_of(rpc->daemon, job) && !sx_balance_shared(rpc->daemon, rpc->uid, job))
        sx_pipeline_lookup_await_snapshot(rpc);

    const struct sx_stage *stage = stage_of(rpc->daemon, job);
    const struct sx_balance_session *crew =
        sx_balance_session_latest(rpc->daemon, rpc->admin ? -1 : (int64_t)rpc->uid, job, &rpc->err);

    if (!crew)
        return errno == ENOENT && stage && (rpc->admin || stage->jobs[0]->uid == rpc->uid) ? 0 : -1;
    sx_json_set_bool(
        rpc->answer, "ended",
        crew->complete || (crew->share && sx_work_queue_finished(crew->share)) ||
            (!stage && sx_clock_steady() > crew->touched + MISSED_BEATS * beat_of(crew)));
    if (crew->share) {
        sx_progress_write(crew->share, sx_clock_steady(), rpc->answer);
    } else if (crew->complete) {
        sx_json_set_number(rpc->answer, "items", crew->terms.items);
        sx_json_set_number(rpc->answer, "done", crew->terms.items);
        sx_json_set_number(rpc->answer, "failed", 0);
    }

    json_object *workers = sx_json_get(rpc->answer, "workers");

    for (int i = 0; i < sx_json_length(workers); i++) {
        json_object *entry = json_object_array_get_idx(workers, i);

        sx_json_set_string(entry, "node",
                           crew->oars[(int)sx_json_number(entry, "worker", 0)].member.node);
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
