#include "sextantd/savings_tracker.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "common/array.h"
#include "common/clock.h"
#include "common/hashtab.h"
#include "sim/savings.h"
#include "sextantd/purge.h"

/* Seconds. */
#define ROUND_TIME 0.02 /* after which no more pipelines are looked at */
#define RETRY_GAP 2.0   /* at least, while a pipeline's run times are guesses */
#define JUST_STARTED 3.0
#define REPORT_TIME 15.0 /* for which the runs of a pipeline that has ended are awaited */

static const struct sx_plan_limits horizon = {.tasks = 1500, .nodes = 256, .allocs = 1000};

/* A pipeline that is in the queue, or has just left it. */
struct sx_tracked_pipeline {
    UT_hash_handle hh;
    int64_t pipeline, uid;
    int64_t last_stage, snapshot; /* that its estimate knows; the last that it was in */
    struct sx_savings *savings;   /* NULL while its run times are guesses */
    double seen, retry;           /* when that was made, and when to try again */
    double present;               /* the time of its last snapshot */
    bool shadow;
    bool overtaken; /* another job started on its hosts while it had tasks ready */
    bool waited;    /* Sextant held one of its tasks beside room */
};

struct row {
    int64_t pipeline;
    bool shadow, settled;
    double saved, queue, seen;
    int pipelines, losses, unknown; /* of a total */
};

#define F(member) SX_FIELD(struct row, member)
static const struct sx_field fields[] = {F(pipeline), F(shadow), F(settled),   F(saved),   F(queue),
                                         F(seen),     F(losses), F(pipelines), F(unknown), {0}};
#undef F

struct run {
    struct sx_daemon *daemon;
    int64_t id, uid;
    int task;
    double since;
    struct sx_savings_run found;
    char node[256];
};

#define F(member) SX_FIELD(struct run, member)
#define FOUND(member) SX_FIELD_AS(struct run, found.member, #member)
static const struct sx_field run_fields[] = {F(id),       F(uid),         F(task),    F(since),
                                             FOUND(node), FOUND(seconds), FOUND(end), {0}};

/* Left alone, Slurm has started a new pipeline's first tasks before the daemon hears of it. This
 * puts them back in the queue of a copy, with the access of the tasks that are still there. */
static void put_back(const struct sx_pipelines *all, int pipeline, struct sx_job *copies)
{
    const struct sx_snapshot *snapshot = all->snapshot;

    for (int s = all->items[pipeline].first_stage; s >= 0; s = all->stages[s].next) {
        const struct sx_job *model = NULL;

        for (int other = s; !model && other >= 0; other = all->stages[other].next)
            for (int j = 0; !model && j < all->stages[other].job_count; j++)
                model = all->stages[other].jobs[j]->manageable ? all->stages[other].jobs[j] : NULL;
        for (int j = 0; model && j < all->stages[s].job_count; j++) {
            struct sx_job *job = &copies[all->stages[s].jobs[j] - snapshot->jobs];

            if (job->state == SX_JOB_RUNNING && !job->secondary_node &&
                (double)job->start > snapshot->now - JUST_STARTED) {
                job->state = SX_JOB_READY;
                job->manageable = true;
                job->node_mask = model->node_mask;
                job->start = 0;
            }
        }
    }
}

static void estimate(struct sx_daemon *daemon, int pipeline, struct sx_tracked_pipeline *gain)
{
    struct sx_snapshot copy = daemon->engine->snapshot;
    struct sx_pipelines all = {0};
    struct sx_cluster cluster = {0};
    struct sx_pipeline_problem outlook = {0};

    if (!SX_NEW(copy.jobs, copy.job_count))
        return;
    memcpy(copy.jobs, daemon->engine->snapshot.jobs, copy.job_count * sizeof(*copy.jobs));
    if (gain->shadow)
        put_back(&daemon->engine->pipelines, pipeline, copy.jobs);
    if (sx_pipelines_find(&all, &copy) == 0 &&
        sx_cluster_init(&cluster, &all, &daemon->engine->knowledge) == 0) {
        int stage = sx_pipelines_stage(&all, daemon->engine->pipelines.items[pipeline].id);

        if (sx_pipeline_problem_build(&outlook, &cluster, all.stages[stage].pipeline, horizon,
                                      NULL) == 0)
            gain->savings = sx_savings_create(&outlook, copy.now);
    }
    sx_pipeline_problem_clear(&outlook);
    sx_cluster_clear(&cluster);
    sx_pipelines_clear(&all);
    free(copy.jobs);
}

static struct sx_tracked_pipeline *gain_of(struct sx_daemon *daemon,
                                           const struct sx_pipeline *pipeline)
{
    int64_t id = daemon->engine->pipelines.stages[pipeline->first_stage].jobs[0]->pipeline_id;
    struct sx_tracked_pipeline *gain;

    HASH_FIND(hh, daemon->engine->gains, &id, sizeof(id), gain);
    if (gain || !id || !pipeline->manageable || !(gain = calloc(1, sizeof(*gain))))
        return gain;
    *gain = (struct sx_tracked_pipeline){.pipeline = id, .uid = pipeline->uid};
    HASH_ADD(hh, daemon->engine->gains, pipeline, sizeof(id), gain);
    if (SX_HASHTAB_ADDED(gain))
        return gain;
    free(gain);
    return NULL;
}

static void free_gain(struct sx_tracked_pipeline *gain)
{
    sx_savings_destroy(gain->savings);
    free(gain);
}

static int keep_node(void *row, void *unused)
{
    struct run *run = row;

    (void)unused;
    snprintf(run->node, sizeof(run->node), "%s", run->found.node);
    return 0;
}

/* A task that was cancelled, or lost its node, shows nothing of how long the pipeline takes. */
static bool find_run(void *context, int64_t id, int task, struct sx_savings_run *out)
{
    struct run *run = context;
    struct sx_query query = {"SELECT node, seconds, end FROM runs WHERE id = :id AND task = :task "
                             "AND uid = :uid AND end > :since - 1 AND state IN ('COMPLETED', "
                             "'FAILED', 'TIMEOUT', 'OUT_OF_MEMORY') ORDER BY start DESC LIMIT 1",
                             run_fields, run};

    run->id = id;
    run->task = task;
    if (sx_store_each(run->daemon->store, query, run_fields, run, keep_node, NULL, NULL) != 1)
        return false;
    *out = (struct sx_savings_run){run->node, run->found.seconds, run->found.end};
    return true;
}

/* Returns whether the pipeline is done with. Slurm's order is played without the jobs that came
 * later. Where those took its hosts, the difference says nothing of Sextant, unless Sextant had
 * passed the hosts over: then all of it counts. */
static bool settle(struct sx_daemon *daemon, const struct sx_tracked_pipeline *gain)
{
    struct run run = {.daemon = daemon, .uid = gain->uid, .since = gain->seen};
    struct sx_savings_result times;

    if (!gain->savings || gain->shadow == sx_daemon_acts(daemon))
        return true;
    if (!sx_savings_evaluate(gain->savings, find_run, &run, &times))
        return daemon->engine->snapshot.now > gain->present + REPORT_TIME;

    struct row row = {.pipeline = gain->pipeline,
                      .shadow = gain->shadow,
                      .settled = true,
                      .saved = NAN,
                      .queue = NAN,
                      .seen = gain->seen};

    if (!gain->overtaken || gain->waited) {
        row.queue = gain->shadow ? fmin(times.stock_s, times.real_s) : times.stock_s;
        row.saved = row.queue - (gain->shadow ? times.plan_s : times.real_s);
    }
    sx_store_run(
        daemon->store,
        (struct sx_query){"REPLACE INTO gains (pipeline, shadow, settled, saved, queue, seen) "
                          "VALUES (:pipeline, :shadow, :settled, :saved, :queue, :seen)",
                          fields, &row},
        NULL);
    return true;
}

/* By host: the latest start of a job that runs there, and its pipeline. */
struct latest_start {
    double when;
    int pipeline;
};

static struct latest_start *find_latest_starts(const struct sx_pipelines *all)
{
    struct latest_start *latest = SX_NEW(latest, all->snapshot->node_count);

    for (int s = 0; latest && s < all->stage_count; s++) {
        for (int j = 0; j < all->stages[s].job_count; j++) {
            const struct sx_job *job = all->stages[s].jobs[j];

            if (job->state == SX_JOB_RUNNING && (double)job->start >= latest[job->node].when)
                latest[job->node] =
                    (struct latest_start){(double)job->start, all->stages[s].pipeline};
        }
    }
    return latest;
}

/* Whether another pipeline's job has started, since then, where one of its ready tasks may run. */
static bool is_overtaken(const struct sx_pipelines *all, int pipeline, double since,
                         const struct latest_start *latest)
{
    const struct sx_job *ready = NULL;

    for (int s = all->items[pipeline].first_stage; !ready && s >= 0; s = all->stages[s].next)
        for (int j = 0; !ready && j < all->stages[s].job_count; j++)
            ready = all->stages[s].jobs[j]->state == SX_JOB_READY ? all->stages[s].jobs[j] : NULL;
    for (int h = 0; ready && latest && h < all->snapshot->node_count; h++)
        if (latest[h].when > since && latest[h].pipeline != pipeline &&
            (ready->node_mask < 0 ||
             all->snapshot->node_masks.text[ready->node_mask][h] != SX_ELIGIBLE_NEVER))
            return true;
    return false;
}

void sx_gains_note_waits(struct sx_daemon *daemon, const struct sx_placements *orders)
{
    const struct sx_pipelines *all = &daemon->engine->pipelines;

    for (int i = 0; i < orders->job_count; i++) {
        int stage = orders->jobs[i].waits ? sx_pipelines_stage(all, orders->jobs[i].id) : -1;
        struct sx_tracked_pipeline *gain =
            stage < 0 ? NULL : gain_of(daemon, &all->items[all->stages[stage].pipeline]);

        if (gain)
            gain->waited = true;
    }
}

void sx_gains_follow(struct sx_daemon *daemon)
{
    const struct sx_pipelines *all = &daemon->engine->pipelines;
    double now = daemon->engine->snapshot.now, deadline = sx_clock_steady() + ROUND_TIME;
    struct latest_start *latest = find_latest_starts(all);

    for (int p = 0; p < all->count; p++) {
        struct sx_tracked_pipeline *gain = gain_of(daemon, &all->items[p]);
        int last = all->items[p].first_stage;

        if (!gain)
            continue;
        while (all->stages[last].next >= 0)
            last = all->stages[last].next;
        gain->snapshot = daemon->engine->snapshots;
        gain->present = now;
        gain->overtaken =
            gain->overtaken || (gain->savings && is_overtaken(all, p, gain->seen, latest));

        bool grown = all->stages[last].id > gain->last_stage;

        if (!all->items[p].manageable || daemon->engine->snapshot.throttled ||
            sx_clock_steady() > deadline || !(grown || (!gain->savings && now >= gain->retry)))
            continue;
        gain->retry = now + fmax(RETRY_GAP, grown ? 0 : 1.5 * (now - gain->seen));
        gain->last_stage = all->stages[last].id;
        gain->shadow = !sx_daemon_acts(daemon);
        gain->seen = now;
        gain->overtaken = false;
        sx_savings_destroy(gain->savings);
        gain->savings = NULL;
        estimate(daemon, p, gain);
    }
    free(latest);
    SX_HASHTAB_SWEEP(daemon->engine->gains, gain,
                     gain->snapshot == daemon->engine->snapshots ||
                         sx_clock_steady() > deadline + ROUND_TIME || !settle(daemon, gain),
                     free_gain);
}

static void report(struct sx_rpc *rpc)
{
    json_object *gains = sx_json_set_object(rpc->answer, "gains");
    struct row total = {0};
    struct sx_query query = {
        "SELECT count(saved) AS pipelines, count(*) - count(saved) AS unknown, "
        "count(CASE WHEN saved < -1 - 0.05 * queue THEN 1 END) AS losses, sum(saved) AS saved, "
        "sum(queue) AS queue FROM gains WHERE shadow = :shadow AND settled",
        fields, &total};

    sx_json_set_string(gains, "method",
                       "Each pipeline is compared with a simulation of Slurm's order, on the run "
                       "times that its tasks really had");
    for (int shadow = 0; shadow <= 1; shadow++) {
        total.shadow = shadow;
        if (sx_store_each(rpc->daemon->store, query, fields, &total, NULL, NULL, NULL) != 1)
            continue;

        json_object *figures = sx_json_set_object(gains, shadow ? "shadow" : "steered");

        sx_json_set_number(figures, "pipelines", total.pipelines);
        sx_json_set_number(figures, "losses", total.losses);
        sx_json_set_number(figures, "unknown", total.unknown);
        sx_json_set_number(figures, "saved_s", round(total.saved));
        sx_json_set_number(figures, "queue_s", round(total.queue));
    }
}

static int age(struct sx_daemon *daemon, struct sx_error *err)
{
    struct row old = {.seen = sx_purge_cutoff(daemon)};
    struct sx_query query = {"DELETE FROM gains WHERE pipeline IN "
                             "(SELECT pipeline FROM gains WHERE seen < :seen LIMIT 5000)",
                             fields, &old};

    return sx_store_run(daemon->store, query, err);
}

static void close_module(struct sx_daemon *daemon)
{
    SX_HASHTAB_FREE(daemon->engine->gains, free_gain);
}

const struct sx_module sx_savings_module = {
    .close = close_module, .periodic = age, .status = report};
