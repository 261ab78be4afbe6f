#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <utlist.h>

#include "common/array.h"
#include "common/clock.h"
#include "sextantd/rpc_balance.h"
#include "sextantd/balance_session.h"

#define TURN_SECONDS 0.25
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
    struct sx_worker_id member;
    int64_t crew, uid;
    int state;
    bool complete;
    const char *list; /* JSON */
    double seen, usual, weight;
};

#define M(name) SX_FIELD_AS(struct row, member.name, #name)
#define F(name) SX_FIELD(struct row, name)
static const struct sx_field fields[] = {
    M(job),   M(key),     M(command), M(token),    M(task),   M(process), M(restarts), M(node),
    M(items), M(workers), M(policy),  M(retries),  M(number), M(round),   F(crew),     F(uid),
    F(state), F(list),    F(seen),    F(complete), F(usual),  F(weight),  {0},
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

static void destroy(struct sx_balance_session *crew)
{
    for (int w = 0; crew->oars && w < crew->terms.workers; w++)
        free((char *)crew->oars[w].member.node);
    sx_work_queue_destroy(crew->share);
    free(crew->oars);
    free(crew->sizes);
    free(crew);
}

void sx_balance_session_evict(struct sx_daemon *daemon, double silence)
{
    for (struct sx_balance_session **link = &daemon->sessions, *crew; (crew = *link);) {
        if (sx_clock_steady() - crew->touched < silence) {
            link = &crew->next;
        } else {
            *link = crew->next;
            destroy(crew);
        }
    }
}

static bool has_room(const struct sx_daemon *daemon, const struct row *row)
{
    double all = weight_of(&row->member), own = all;

    for (const struct sx_balance_session *crew = daemon->sessions; crew; crew = crew->next) {
        all += weight_of(&crew->terms);
        own += crew->uid == row->uid ? weight_of(&crew->terms) : 0;
    }
    return all <= MOST_IN_MEMORY && own <= MOST_OF_USER;
}

int sx_balance_session_seat(struct sx_balance_session *crew, const struct sx_worker_id *member)
{
    struct sx_worker_slot *oar = &crew->oars[member->number];
    char *node = strdup(member->node);

    if (!node)
        return -1;
    free((char *)oar->member.node);
    *oar = (struct sx_worker_slot){*member, crew->clock, NAN, -1};
    oar->member.node = node;
    return 0;
}

static int append_sizes(struct sx_daemon *daemon, struct sx_balance_session *crew,
                        const json_object *sizes)
{
    if (!crew->sizes && !SX_NEW(crew->sizes, crew->terms.items))
        return -1;
    for (int i = 0; i < sx_json_length(sizes) && crew->loaded < crew->terms.items; i++) {
        double size = sx_json_as_number(json_object_array_get_idx(sizes, i));

        crew->sizes[crew->loaded++] = size < 0 ? SX_ALREADY_DONE : size > 1e30 ? NAN : (float)size;
    }
    if (crew->loaded < crew->terms.items)
        return 0;

    struct row earlier = {crew->terms, .uid = crew->uid};
    bool known = ask(daemon,
                     "SELECT usual FROM crews WHERE uid = :uid AND command = :command AND "
                     "usual > 0 ORDER BY crew DESC LIMIT 1",
                     &earlier, NULL) == 1;
    struct sx_work_queue_opts pact = {crew->terms.policy, crew->terms.workers, crew->terms.retries,
                                      TURN_SECONDS, known ? earlier.usual : 0};

    crew->share = sx_work_queue_create(crew->sizes, crew->terms.items, &pact, sx_clock_steady());
    crew->sizes = NULL;
    crew->loaded = crew->share ? crew->loaded : 0;
    return crew->share ? 0 : -1;
}

#define ADD_NOTE "INSERT INTO crew_notes (crew, state, list) VALUES (:crew, :state, :list)"

int sx_balance_session_load(struct sx_daemon *daemon, struct sx_balance_session *crew,
                            json_object *sizes, struct sx_error *err)
{
    struct row row = {.crew = crew->number, .state = -1, .list = sx_json_text(sizes)};

    if (run(daemon, ADD_NOTE, &row, err) < 0)
        return -1;
    return append_sizes(daemon, crew, sizes) < 0 ? sx_fail_memory(err) : 0;
}

struct restoring {
    struct sx_daemon *daemon;
    struct sx_balance_session *crew;
};

static int restore_note(void *stored, void *context)
{
    const struct row *row = stored;
    const struct restoring *restoring = context;
    struct sx_balance_session *crew = restoring->crew;
    json_object *list = json_tokener_parse(row->list);
    struct sx_batch batch;
    int rc = row->state < 0 && !crew->share ? append_sizes(restoring->daemon, crew, list) : 0;

    sx_batch_read(&batch, row->state < 0 ? NULL : list, crew->terms.items);
    for (int i = 0; crew->share && i < batch.count; i++)
        sx_work_queue_finish_item(crew->share, batch.items[i],
                                  row->state == SX_ITEM_DONE ? SX_ITEM_DONE : SX_ITEM_FAILED,
                                  sx_clock_steady());
    json_object_put(list);
    return rc;
}

static int restore_oar(void *stored, void *context)
{
    const struct row *row = stored;
    const struct restoring *restoring = context;
    struct sx_balance_session *crew = restoring->crew;
    int worker = row->member.number;
    struct sx_batch held;

    if (worker < 0 || worker >= crew->terms.workers ||
        sx_balance_session_seat(crew, &row->member) < 0)
        return -1;
    if (!crew->share)
        return 0;

    json_object *list = json_tokener_parse(row->list);

    sx_batch_read(&held, list, crew->terms.items);
    json_object_put(list);
    sx_work_queue_join(crew->share, worker,
                       sx_balance_session_slowdown(restoring->daemon, crew->uid, row->member.node));
    if (row->state != SX_WORKER_PRESENT)
        sx_work_queue_drop(crew->share, worker, false, sx_clock_steady());
    return sx_work_queue_hold(crew->share, worker, &held, sx_clock_steady());
}

static struct sx_balance_session *restore(struct sx_daemon *daemon, const struct row *stored,
                                          struct sx_error *err)
{
    struct sx_query notes = {"SELECT state, list FROM crew_notes WHERE crew = :crew ORDER BY rowid",
                             fields, stored};
    struct sx_query oars = {"SELECT * FROM crew_oars WHERE crew = :crew", fields, stored};
    struct sx_balance_session *crew = calloc(1, sizeof(*crew));
    struct restoring restoring = {daemon, crew};
    struct row row = {0};

    sx_error_set(err, ENOMEM, "out of memory");
    if (!crew)
        return NULL;
    *crew =
        (struct sx_balance_session){NULL,           stored->crew,     stored->uid,
                                    stored->member, stored->complete, .touched = sx_clock_steady()};
    if (!SX_NEW(crew->oars, crew->terms.workers) ||
        sx_store_each(daemon->store, notes, fields, &row, restore_note, &restoring, err) < 0 ||
        sx_store_each(daemon->store, oars, fields, &row, restore_oar, &restoring, err) < 0) {
        destroy(crew);
        return NULL;
    }
    LL_PREPEND(daemon->sessions, crew);
    return crew;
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
                                                   const struct sx_worker_id *member, bool create,
                                                   struct sx_error *err)
{
    static const char select[] =
        "SELECT * FROM crews WHERE job = :job AND uid = :uid AND key = :key AND round = :round";
    struct row row = {*member, .uid = uid, .seen = sx_clock_wall(), .weight = weight_of(member)};

    for (struct sx_balance_session *crew = daemon->sessions; crew; crew = crew->next)
        if (crew->uid == uid && crew->terms.job == member->job && crew->terms.key == member->key &&
            crew->terms.round == member->round)
            return crew;
    row.member.node = "";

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
    return found > 0 ? sx_balance_session_find(daemon, row.uid, &row.member, false, err) : NULL;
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
static int complete(struct sx_daemon *daemon, struct sx_balance_session *crew, struct row *row,
                    struct sx_error *err)
{
    const struct sx_work_queue *share = crew->share;

    crew->complete = row->complete = true;
    row->weight = CREW_WEIGHT + crew->terms.workers;
    row->usual = share->gauge.measured == 0
                     ? NAN
                     : sx_speed_model_estimate(&share->gauge, &(struct sx_speed_filter){0}).pace *
                           sx_speed_model_cost(&share->gauge, 1) / share->mean_size;
    return run(daemon, "DELETE FROM crew_notes WHERE crew = :crew", row, err) < 0
               ? -1
               : run(daemon,
                     "UPDATE crews SET complete = 1, weight = :weight, usual = :usual "
                     "WHERE crew = :crew",
                     row, err);
}

static int save(struct sx_daemon *daemon, struct sx_balance_session *crew, int number,
                const struct sx_work_request *turn, struct sx_error *err)
{
    static const struct sx_worker gone = {SX_WORKER_GONE};
    const struct sx_work_queue *share = crew->share;
    const struct sx_worker *worker = share ? &share->workers[number] : &gone;
    struct row row = {crew->oars[number].member, crew->number, .state = worker->presence,
                      .seen = sx_clock_wall()};

    if (run_with(daemon,
                 "REPLACE INTO crew_oars VALUES (:crew, :number, :token, :task, :process, "
                 ":restarts, :node, :state, :list)",
                 row, worker->held, worker->held_count, err) < 0 ||
        run(daemon, "UPDATE crews SET seen = :seen WHERE crew = :crew AND seen < :seen - 60", &row,
            err) < 0)
        return -1;
    if (!share || crew->complete)
        return 0;
    if (share->done == share->count)
        return complete(daemon, crew, &row, err);
    row.state = SX_ITEM_DONE;
    if (turn->done.count &&
        run_with(daemon, ADD_NOTE, row, turn->done.items, turn->done.count, err) < 0)
        return -1;
    row.state = SX_ITEM_FAILED;
    return turn->failed >= 0 && share->items[turn->failed].state == SX_ITEM_FAILED
               ? run_with(daemon, ADD_NOTE, row, &turn->failed, 1, err)
               : 0;
}

void sx_balance_session_save(struct sx_daemon *daemon, struct sx_balance_session *crew, int worker,
                             const struct sx_work_request *turn)
{
    bool sound = !sx_store_fault(daemon->store);
    struct sx_error err;

    if ((sx_store_begin(daemon->store, &err) < 0 ||
         sx_store_end(daemon->store, save(daemon, crew, worker, turn, &err), &err) < 0) &&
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
