#include "sextantd/rpc_pipeline.h"

#include <math.h>

#include "common/clock.h"
#include "common/units.h"
#include "engine/eta.h"
#include "store/stages.h"

#define SNAPSHOT_WAIT_S 3.0 /* the plugin sends one at least every two seconds */
#define MAX_SNAPSHOT_AGE_S 30.0

int sx_rpc_await_snapshot(struct sx_rpc *rpc)
{
    double taken = sx_engine_snapshot(rpc->daemon->engine)->now;

    if (taken < rpc->received && sx_rpc_defer(rpc, SNAPSHOT_WAIT_S) < 0)
        return -1;
    if (taken < rpc->received - MAX_SNAPSHOT_AGE_S)
        return sx_fail(&rpc->err, EAGAIN,
                       "slurmctld is not reporting to sextantd; is Sextant's sched plugin loaded?");
    return 0;
}

int sx_rpc_find_pipeline(struct sx_rpc *rpc, struct sx_pipeline_lookup *lookup)
{
    *lookup = (struct sx_pipeline_lookup){0};
    if (sx_rpc_await_snapshot(rpc) < 0)
        return -1;
    return sx_pipeline_lookup_find(lookup, rpc->daemon->engine,
                                   json_object_get_int64(sx_json_get(rpc->request, "job")),
                                   rpc->admin ? SX_ANY_OWNER : (int64_t)rpc->uid, &rpc->err);
}

/* A job or task as squeue writes it. */
static struct sx_shortstr id_text(int64_t id, int task)
{
    struct sx_shortstr text;

    snprintf(text.text, sizeof(text.text), task < 0 ? "%lld" : "%lld_%d", (long long)id, task);
    return text;
}

static void write_stage(json_object *out, struct sx_store *store,
                        const struct sx_pipeline_lookup_stage *found,
                        const struct sx_eta_stage *stage)
{
    static const char *const bases[] = {
        [SX_ETA_NO_BASIS] = "none", [SX_ETA_HINT] = "hint", [SX_ETA_HISTORY] = "history"};
    const struct sx_stage_record *record = &found->record;
    const struct sx_stage_counts *counts = &stage->counts;
    struct sx_store_stage_tally tally;

    sx_json_set_string(out, "id", id_text(record->id, -1).text);
    sx_json_set_string(out, "name", record->name);
    sx_json_set_string(out, "step", found->step);
    if (sx_store_tally_stage(store, record, &tally, NULL) > 0) {
        sx_json_set_number(out, "done", tally.done);
        sx_json_set_number(out, "failed", tally.failed);
        sx_json_set_number(out, "score", tally.score);
        sx_json_set_string(out, "skew_cause", *tally.skew_cause ? tally.skew_cause : NULL);
    }
    sx_json_set_number(out, "running", counts->running);
    sx_json_set_number(out, "pending", counts->planned + counts->deferred);
    sx_json_set_number(out, "blocked", counts->blocked);
    sx_json_set_number(out, "conditional", counts->conditional);
    sx_json_set_string(out, "basis", bases[stage->basis]);
    sx_json_set_number(out, "samples", bases[stage->basis] ? (double)counts->samples : NAN);
}

static double remaining_s(const struct sx_eta *eta, double end)
{
    return eta->predictable ? round(10 * fmax(end - sx_clock_wall(), 0)) / 10 : NAN;
}

static int write_eta(struct sx_rpc *rpc, const struct sx_pipeline_lookup *lookup,
                     struct sx_eta *eta)
{
    json_object *remaining = sx_json_set_object(rpc->answer, "remaining_s");
    json_object *path = sx_json_set_array(rpc->answer, "critical_path");
    json_object *stages = sx_json_set_array(rpc->answer, "stages");

    sx_json_set_string(rpc->answer, "pipeline", id_text(lookup->id, -1).text);
    sx_json_set_bool(rpc->answer, "ended", eta->ended);
    for (int i = 0; i < lookup->stage_count; i++)
        write_stage(sx_json_push_object(stages), rpc->daemon->store, &lookup->stages[i],
                    &eta->stages[i]);
    sx_eta_write_expected(eta, rpc->answer);
    sx_rpc_unlock(rpc);

    int rc = sx_eta_forecast(eta, &rpc->err);

    for (const struct sx_eta_task *task = eta->critical_path;
         task && task < eta->critical_path + eta->path_length; task++)
        json_object_array_add(path, json_object_new_string(id_text(task->id, task->task).text));
    sx_rpc_lock(rpc);
    sx_json_set_number(remaining, "p50", remaining_s(eta, eta->end_p50));
    sx_json_set_number(remaining, "p90", remaining_s(eta, eta->end_p90));
    return rc;
}

static int handle_eta(struct sx_rpc *rpc)
{
    struct sx_pipeline_lookup lookup;
    struct sx_eta eta = {0};
    int rc = sx_rpc_find_pipeline(rpc, &lookup);

    if (rc == 0)
        rc = sx_eta_prepare(&eta, rpc->daemon->engine, &lookup, &rpc->err);
    if (rc == 0)
        rc = write_eta(rpc, &lookup, &eta);
    sx_eta_clear(&eta);
    sx_pipeline_lookup_clear(&lookup);
    return rc;
}

struct bar_list {
    json_object *array;
    const char *stage;
};

static int write_bar(const struct sx_task_interval *bar, void *context)
{
    const struct bar_list *bars = context;
    json_object *out = sx_json_push_object(bars->array);

    sx_json_set_string(out, "id", id_text(bar->id, bar->task).text);
    sx_json_set_string(out, "stage", bars->stage);
    sx_json_set_string(out, "node", bar->node);
    sx_json_set_number(out, "cpus", bar->cpus);
    sx_json_set_number(out, "start_s", bar->start);
    sx_json_set_number(out, "end_s", bar->end);
    return out ? 0 : -1;
}

static void write_running(const struct sx_pipelines *all, int stage, struct bar_list *bars)
{
    for (int j = 0; stage >= 0 && j < all->stages[stage].job_count; j++) {
        const struct sx_job *job = all->stages[stage].jobs[j];

        if (job->state == SX_JOB_RUNNING)
            write_bar(&(struct sx_task_interval){.id = job->id,
                                                 .task = job->task,
                                                 .cpus = job->cpus,
                                                 .node = all->snapshot->nodes[job->node].name,
                                                 .start = (double)job->start,
                                                 .end = all->snapshot->now},
                      bars);
    }
}

static int handle_gantt(struct sx_rpc *rpc)
{
    struct sx_store *store = rpc->daemon->store;
    struct bar_list planned = {.array = sx_json_set_array(rpc->answer, "planned")};
    struct bar_list actual = {.array = sx_json_set_array(rpc->answer, "actual")};
    struct sx_pipeline_lookup lookup;
    int rc = sx_rpc_find_pipeline(rpc, &lookup);

    for (int i = 0; rc == 0 && i < lookup.stage_count; i++) {
        const struct sx_stage_record *stage = &lookup.stages[i].record;

        planned.stage = actual.stage = lookup.stages[i].step ? lookup.stages[i].step : stage->name;
        if (sx_store_each_task(store, stage, true, write_bar, &planned, &rpc->err) < 0 ||
            sx_store_each_task(store, stage, false, write_bar, &actual, &rpc->err) < 0)
            rc = -1;
        write_running(sx_engine_pipelines(rpc->daemon->engine), lookup.stages[i].stage, &actual);
    }
    sx_json_set_string(rpc->answer, "pipeline", id_text(lookup.id, -1).text);
    sx_json_set_bool(rpc->answer, "ended", lookup.pipeline < 0);
    sx_pipeline_lookup_clear(&lookup);
    return rc;
}

static const struct sx_route routes[] = {
    {.type = "eta", .sender = SX_ANY_USER, .handle = handle_eta},
    {.type = "gantt", .sender = SX_ANY_USER, .handle = handle_gantt},
    {0},
};

const struct sx_module sx_pipeline_module = {.routes = routes};
