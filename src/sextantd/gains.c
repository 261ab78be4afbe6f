#include "sextantd/gains.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "common/array.h"
#include "common/clock.h"
#include "common/table.h"
#include "pipeline/stock.h"
#include "plan/timetable.h"
#include "sextantd/ageing.h"

/* Seconds. */
#define ROUND_TIME 0.02   /* after which no more pipelines are looked at */
#define SEARCH_TIME 0.005 /* for each */
#define RETRY_GAP 2.0     /* at least, while a pipeline's run times are guesses */
#define JUST_STARTED 3.0

static const struct sx_horizon horizon = {.tasks = 1500, .hosts = 256, .tenants = 1000};

/* A pipeline that is in the queue. */
struct sx_gain {
    UT_hash_handle hh;
    int64_t pipeline, uid;
    int64_t last_stage, snapshot; /* that its estimate knows; the last that it was in */
    bool shadow;
    double saved, queue; /* NaN until it is estimated */
    double seen, retry;  /* when that was, and when to try again */
    int pipelines;       /* of a total */
};

#define F(member) SX_FIELD(struct sx_gain, member)
static const struct sx_field fields[] = {F(pipeline), F(shadow),    F(saved), F(queue),
                                         F(seen),     F(pipelines), {0}};

/* Left alone, Slurm has started a new pipeline's first tasks before the daemon hears of it. This
 * puts them back in the queue of a copy, with the access of the tasks that are still there. */
static void put_back(const struct sx_pipelines *all, int pipeline, struct sx_job *copies)
{
    const struct sx_snapshot *snapshot = all->snapshot;

    for (int s = all->items[pipeline].first_stage; s >= 0; s = all->stages[s].next) {
        const struct sx_job *model = NULL;

        for (int other = s; !model && other >= 0; other = all->stages[other].next)
            for (int j = 0; !model && j < all->stages[other].job_count; j++)
                model = all->stages[other].jobs[j]->steerable ? all->stages[other].jobs[j] : NULL;
        for (int j = 0; model && j < all->stages[s].job_count; j++) {
            struct sx_job *job = &copies[all->stages[s].jobs[j] - snapshot->jobs];

            if (job->state == SX_JOB_RUNNING && !job->extra &&
                (double)job->start > snapshot->now - JUST_STARTED) {
                job->state = SX_JOB_READY;
                job->steerable = true;
                job->access = model->access;
                job->start = 0;
            }
        }
    }
}

static void compare(const struct sx_outlook *outlook, const struct sx_host *hosts,
                    struct sx_gain *gain)
{
    struct sx_timetable table = {0};
    struct sx_plan_options options = {.threads = 1, .budget = SEARCH_TIME};

    for (int t = 0; t < outlook->problem->task_count; t++)
        if (sx_task_movable(&outlook->problem->tasks[t]) && !outlook->origins[t].trusted)
            return;
    if (sx_timetable_make(&table, outlook->problem, &options, NULL) == 0) {
        gain->queue = sx_stock_makespan(outlook, hosts);
        gain->saved = gain->queue - table.makespan;
    }
    sx_timetable_clear(&table);
}

static void estimate(struct sx_daemon *daemon, int pipeline, struct sx_gain *gain)
{
    struct sx_snapshot copy = daemon->snapshot;
    struct sx_pipelines all = {0};
    struct sx_cluster cluster = {0};
    struct sx_outlook outlook = {0};

    if (!SX_NEW(copy.jobs, copy.job_count))
        return;
    memcpy(copy.jobs, daemon->snapshot.jobs, copy.job_count * sizeof(*copy.jobs));
    if (gain->shadow)
        put_back(&daemon->pipelines, pipeline, copy.jobs);
    if (sx_pipelines_find(&all, &copy) == 0 &&
        sx_cluster_init(&cluster, &all, &daemon->knowledge) == 0) {
        int stage = sx_pipelines_stage(&all, daemon->pipelines.items[pipeline].id);

        if (sx_outlook_build(&outlook, &cluster, all.stages[stage].pipeline, horizon, NULL) == 0)
            compare(&outlook, copy.hosts, gain);
    }
    sx_outlook_clear(&outlook);
    sx_cluster_clear(&cluster);
    sx_pipelines_clear(&all);
    free(copy.jobs);
}

static struct sx_gain *gain_of(struct sx_daemon *daemon, const struct sx_pipeline *pipeline)
{
    int64_t id = daemon->pipelines.stages[pipeline->first_stage].jobs[0]->bond;
    struct sx_gain *gain;

    HASH_FIND(hh, daemon->gains, &id, sizeof(id), gain);
    if (gain || !id || !pipeline->steerable || !(gain = calloc(1, sizeof(*gain))))
        return gain;
    *gain = (struct sx_gain){.pipeline = id, .uid = pipeline->uid, .saved = NAN};
    HASH_ADD(hh, daemon->gains, pipeline, sizeof(id), gain);
    if (SX_TABLE_ADDED(gain))
        return gain;
    free(gain);
    return NULL;
}

/* One that ended in under half its plan's time was cancelled, or failed. */
static void record(struct sx_daemon *daemon, const struct sx_gain *gain)
{
    struct sx_query query = {
        "REPLACE INTO gains VALUES (:pipeline, :shadow, :saved, :queue, :seen)", fields, gain};

    if (daemon->snapshot.now - gain->seen >= (gain->queue - gain->saved) / 2 &&
        gain->shadow == !sx_daemon_acts(daemon) && !sx_snapshot_omits(&daemon->snapshot, gain->uid))
        sx_store_run(daemon->store, query, NULL);
}

void sx_gains_follow(struct sx_daemon *daemon)
{
    const struct sx_pipelines *all = &daemon->pipelines;
    double now = daemon->snapshot.now, deadline = sx_clock_steady() + ROUND_TIME;

    for (int p = 0; p < all->count; p++) {
        struct sx_gain *gain = gain_of(daemon, &all->items[p]);
        int last = all->items[p].first_stage;

        if (!gain)
            continue;
        while (all->stages[last].next >= 0)
            last = all->stages[last].next;
        gain->snapshot = daemon->snapshots;

        bool grown = all->stages[last].id > gain->last_stage;

        if (!all->items[p].steerable || daemon->snapshot.hurried || sx_clock_steady() > deadline ||
            !(grown || (isnan(gain->saved) && now >= gain->retry)))
            continue;
        gain->retry = now + fmax(RETRY_GAP, grown ? 0 : 1.5 * (now - gain->seen));
        gain->last_stage = all->stages[last].id;
        gain->shadow = !sx_daemon_acts(daemon);
        gain->seen = now;
        gain->saved = NAN;
        estimate(daemon, p, gain);
    }
    for (const struct sx_gain *gain = daemon->gains; gain; gain = gain->hh.next)
        if (gain->snapshot != daemon->snapshots)
            record(daemon, gain);
    SX_TABLE_SWEEP(daemon->gains, gain, gain->snapshot == daemon->snapshots, free);
}

static void report(struct sx_call *call)
{
    json_object *gains = sx_json_set_object(call->answer, "gains");
    struct sx_gain total = {0};
    struct sx_query query = {
        "SELECT count(*) AS pipelines, sum(saved) AS saved, sum(queue) AS queue "
        "FROM gains WHERE shadow = :shadow",
        fields, &total};

    sx_json_set_string(
        gains, "method",
        "Each plan is compared with Slurm's order, in simulation on learned run times");
    for (int shadow = 0; shadow <= 1; shadow++) {
        total.shadow = shadow;
        if (sx_store_each(call->daemon->store, query, fields, &total, NULL, NULL, NULL) != 1)
            continue;

        json_object *figures = sx_json_set_object(gains, shadow ? "shadow" : "steered");

        sx_json_set_number(figures, "pipelines", total.pipelines);
        sx_json_set_number(figures, "saved_s", round(total.saved));
        sx_json_set_number(figures, "queue_s", round(total.queue));
    }
}

static int age(struct sx_daemon *daemon, struct sx_error *err)
{
    struct sx_gain old = {.seen = sx_ageing_cutoff(daemon)};
    struct sx_query query = {"DELETE FROM gains WHERE pipeline IN "
                             "(SELECT pipeline FROM gains WHERE seen < :seen LIMIT 5000)",
                             fields, &old};

    return sx_store_run(daemon->store, query, err);
}

static void close_part(struct sx_daemon *daemon)
{
    SX_TABLE_FREE(daemon->gains, free);
}

const struct sx_part sx_gains_part = {.close = close_part, .chore = age, .status = report};
