#include <math.h>
#include <stdlib.h>

#include "common/array.h"
#include "common/clock.h"
#include "plan/forecast.h"
#include "sextantd/pipeline_lookup.h"

static const struct sx_plan_limits horizon = {.tasks = 200000, .nodes = 1000, .allocs = 50000};

struct tally {
    int done, failed;
    double score;
    const char *cause;
};

static const struct sx_field tally_fields[] = {SX_FIELD(struct tally, done),
                                               SX_FIELD(struct tally, failed),
                                               SX_FIELD(struct tally, score),
                                               SX_FIELD(struct tally, cause),
                                               {0}};

struct forecast {
    struct sx_pipeline_problem outlook;
    struct sx_plan_hint *precedent;
    struct sx_shortstr *labels; /* by task; empty for the planner's own steps */
    double taken;               /* when the snapshot was */
    bool foreseeable;
};

static const char *basis_of(const struct sx_stage *stage, const struct sx_stage_counts *counts)
{
    return counts->samples > 0 ? "history" : stage->jobs[0]->key.hint > 0 ? "hint" : "none";
}

static int take_tally(void *row, void *out)
{
    const struct tally *tally = row;

    sx_json_set_number(out, "done", tally->done);
    sx_json_set_number(out, "failed", tally->failed);
    sx_json_set_number(out, "score", tally->score);
    sx_json_set_string(out, "skew_cause", *tally->cause ? tally->cause : NULL);
    return 0;
}

/* Returns whether the stage's end can be foreseen. */
static bool describe_stage(struct sx_rpc *rpc, const struct sx_inquired_stage *stage,
                           const struct sx_stage_counts *counts, json_object *out)
{
    /* A requeued task counts by its last attempt. */
    struct sx_query query = {
        "SELECT total(state = 'COMPLETED') AS done, "
        "total(state NOT IN ('COMPLETED', 'REQUEUED')) AS failed, avg(score) AS score, "
        "(SELECT cause FROM stages WHERE id = :id AND uid = :uid) AS cause FROM "
        "(SELECT state, score, max(start) FROM runs WHERE id = :id AND uid = :uid "
        "AND start >= :submitted GROUP BY task)",
        sx_stage_fields, &stage->row};
    struct tally tally = {0};
    bool active = counts->running + counts->planned > 0;
    const char *basis =
        active ? basis_of(&rpc->daemon->engine->pipelines.stages[stage->in_snapshot], counts)
               : NULL;

    sx_json_set_string(out, "id", sx_job_id_text(stage->row.id, -1).text);
    sx_json_set_string(out, "name", stage->row.name);
    sx_store_each(rpc->daemon->store, query, tally_fields, &tally, take_tally, out, NULL);
    sx_json_set_number(out, "running", counts->running);
    sx_json_set_number(out, "pending", counts->planned + counts->deferred);
    sx_json_set_number(out, "blocked", counts->blocked);
    sx_json_set_number(out, "conditional", counts->conditional);
    sx_json_set_string(out, "basis", basis);
    sx_json_set_number(out, "samples", active ? (double)counts->samples : NAN);
    return !counts->blocked && !counts->deferred && (!basis || *basis != 'n');
}

static void describe_stages(struct sx_rpc *rpc, const struct sx_pipeline_lookup *inquiry,
                            struct forecast *forecast)
{
    static const struct sx_stage_counts ended;
    const struct sx_pipelines *all = &rpc->daemon->engine->pipelines;
    json_object *stages = sx_json_set_array(rpc->answer, "stages");
    int next = inquiry->pipeline < 0 ? -1 : all->items[inquiry->pipeline].first_stage, place = 0;

    for (int i = 0; i < inquiry->stage_count; i++) {
        const struct sx_inquired_stage *stage = &inquiry->stages[i];

        for (; next >= 0 && next < stage->in_snapshot; next = all->stages[next].next)
            place++;

        bool current = next >= 0 && next == stage->in_snapshot;

        forecast->foreseeable &=
            describe_stage(rpc, stage, current ? &forecast->outlook.stages[place] : &ended,
                           sx_json_push_object(stages));
    }
}

/* Takes from the daemon all that the forecast needs. */
static int prepare(struct sx_rpc *rpc, int pipeline, struct forecast *forecast)
{
    struct sx_daemon *daemon = rpc->daemon;
    struct sx_pipeline_problem *outlook = &forecast->outlook;
    struct sx_cluster cluster;
    int rc = sx_cluster_init(&cluster, &daemon->engine->pipelines, &daemon->engine->knowledge) < 0
                 ? sx_fail_memory(&rpc->err)
                 : sx_pipeline_problem_build(outlook, &cluster, pipeline, horizon, &rpc->err);

    sx_cluster_clear(&cluster);
    if (rc < 0)
        return -1;
    forecast->taken = daemon->engine->snapshot.now;
    forecast->precedent =
        sx_warm_start_hints(&daemon->engine->memory, outlook, daemon->engine->snapshot.node_count);
    if (!SX_NEW(forecast->labels, outlook->problem->task_count))
        return sx_fail_memory(&rpc->err);
    for (int t = 0; t < outlook->problem->task_count; t++)
        if (outlook->refs[t].job)
            forecast->labels[t] = sx_job_id_text(outlook->refs[t].job->id, outlook->refs[t].task);
    return 0;
}

static int foresee(struct sx_rpc *rpc, const struct forecast *forecast, struct sx_forecast *spread,
                   json_object *path)
{
    const struct sx_problem *problem = forecast->outlook.problem;
    struct sx_plan_options options = {
        .threads = 1, .budget = rpc->daemon->config.budget, .hints = forecast->precedent};
    struct sx_timed_schedule table;

    sx_rpc_unlock(rpc);

    int rc = sx_timed_schedule_make(&table, problem, &options, &rpc->err);

    if (rc == 0 && sx_forecast_replanned(problem, &table, &options, spread) < 0)
        rc = sx_fail_memory(&rpc->err);
    for (int i = 0; rc == 0 && i < table.path_length; i++)
        if (*forecast->labels[table.path[i]].text)
            json_object_array_add(path,
                                  json_object_new_string(forecast->labels[table.path[i]].text));
    sx_timed_schedule_clear(&table);
    sx_rpc_lock(rpc);

    double passed = sx_clock_wall() - forecast->taken;

    spread->p50 = fmax(spread->p50 - passed, 0);
    spread->p90 = fmax(spread->p90 - passed, 0);
    return rc;
}

int sx_handle_eta(struct sx_rpc *rpc)
{
    struct sx_pipeline_lookup inquiry;
    struct forecast forecast = {.foreseeable = true};
    struct sx_forecast spread = {0};
    int rc = sx_pipeline_lookup_open(&inquiry, rpc), active = 0;

    if (rc == 0 && inquiry.pipeline >= 0)
        rc = prepare(rpc, inquiry.pipeline, &forecast);
    if (rc == 0) {
        json_object *remaining = sx_json_set_object(rpc->answer, "remaining_s");
        json_object *path = sx_json_set_array(rpc->answer, "critical_path");

        for (int t = 0; forecast.labels && t < forecast.outlook.problem->task_count; t++)
            active += *forecast.labels[t].text != '\0';
        sx_json_set_string(rpc->answer, "pipeline", sx_job_id_text(inquiry.root.pipeline, -1).text);
        describe_stages(rpc, &inquiry, &forecast);
        sx_json_set_bool(rpc->answer, "ended", active == 0 && forecast.foreseeable);
        if (active > 0 && forecast.foreseeable)
            rc = foresee(rpc, &forecast, &spread, path);
        sx_json_set_number(remaining, "p50",
                           forecast.foreseeable ? round(10 * spread.p50) / 10 : NAN);
        sx_json_set_number(remaining, "p90",
                           forecast.foreseeable ? round(10 * spread.p90) / 10 : NAN);
    }
    sx_pipeline_lookup_clear(&inquiry);
    sx_pipeline_problem_clear(&forecast.outlook);
    free(forecast.precedent);
    free(forecast.labels);
    return rc;
}
