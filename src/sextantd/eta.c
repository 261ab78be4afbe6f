#include <math.h>
#include <stdlib.h>

#include "common/array.h"
#include "common/clock.h"
#include "plan/forecast.h"
#include "sextantd/inquiry.h"

static const struct sx_horizon horizon = {.tasks = 200000, .hosts = 1000, .tenants = 50000};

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
    struct sx_outlook outlook;
    struct sx_precedent *precedent;
    struct sx_label *labels; /* by task; empty for the planner's own steps */
    double taken;            /* when the snapshot was */
    bool foreseeable;
};

static const char *basis_of(const struct sx_stage *stage, const struct sx_stage_outlook *counts)
{
    return counts->samples > 0 ? "history" : stage->jobs[0]->traits.hint > 0 ? "hint" : "none";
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
static bool describe_stage(struct sx_call *call, const struct sx_inquired_stage *stage,
                           const struct sx_stage_outlook *counts, json_object *out)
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
        active ? basis_of(&call->daemon->pipelines.stages[stage->in_snapshot], counts) : NULL;

    sx_json_set_string(out, "id", sx_inquiry_label(stage->row.id, -1).text);
    sx_json_set_string(out, "name", stage->row.name);
    sx_store_each(call->daemon->store, query, tally_fields, &tally, take_tally, out, NULL);
    sx_json_set_number(out, "running", counts->running);
    sx_json_set_number(out, "pending", counts->planned + counts->deferred);
    sx_json_set_number(out, "blocked", counts->stuck);
    sx_json_set_number(out, "conditional", counts->unlikely);
    sx_json_set_string(out, "basis", basis);
    sx_json_set_number(out, "samples", active ? (double)counts->samples : NAN);
    return !counts->stuck && !counts->deferred && (!basis || *basis != 'n');
}

static void describe_stages(struct sx_call *call, const struct sx_inquiry *inquiry,
                            struct forecast *forecast)
{
    static const struct sx_stage_outlook ended;
    const struct sx_pipelines *all = &call->daemon->pipelines;
    json_object *stages = sx_json_set_array(call->answer, "stages");
    int next = inquiry->pipeline < 0 ? -1 : all->items[inquiry->pipeline].first_stage, place = 0;

    for (int i = 0; i < inquiry->stage_count; i++) {
        const struct sx_inquired_stage *stage = &inquiry->stages[i];

        for (; next >= 0 && next < stage->in_snapshot; next = all->stages[next].next)
            place++;

        bool current = next >= 0 && next == stage->in_snapshot;

        forecast->foreseeable &=
            describe_stage(call, stage, current ? &forecast->outlook.stages[place] : &ended,
                           sx_json_push_object(stages));
    }
}

/* Takes from the daemon all that the forecast needs. */
static int prepare(struct sx_call *call, int pipeline, struct forecast *forecast)
{
    struct sx_daemon *daemon = call->daemon;
    struct sx_outlook *outlook = &forecast->outlook;
    struct sx_cluster cluster;
    int rc = sx_cluster_init(&cluster, &daemon->pipelines, &daemon->knowledge) < 0
                 ? sx_fail_memory(&call->err)
                 : sx_outlook_build(outlook, &cluster, pipeline, horizon, &call->err);

    sx_cluster_clear(&cluster);
    if (rc < 0)
        return -1;
    forecast->taken = daemon->snapshot.now;
    forecast->precedent = sx_memory_recall(&daemon->memory, outlook, daemon->snapshot.host_count);
    if (!SX_NEW(forecast->labels, outlook->problem->task_count))
        return sx_fail_memory(&call->err);
    for (int t = 0; t < outlook->problem->task_count; t++)
        if (outlook->origins[t].job)
            forecast->labels[t] =
                sx_inquiry_label(outlook->origins[t].job->id, outlook->origins[t].task);
    return 0;
}

static int foresee(struct sx_call *call, const struct forecast *forecast, struct sx_spread *spread,
                   json_object *path)
{
    const struct sx_problem *problem = forecast->outlook.problem;
    struct sx_plan_options options = {
        .threads = 1, .budget = call->daemon->config.budget, .precedent = forecast->precedent};
    struct sx_timetable table;

    sx_call_unlock(call);

    int rc = sx_timetable_make(&table, problem, &options, &call->err);

    if (rc == 0 && sx_forecast_replanned(problem, &table, &options, spread) < 0)
        rc = sx_fail_memory(&call->err);
    for (int i = 0; rc == 0 && i < table.path_length; i++)
        if (*forecast->labels[table.path[i]].text)
            json_object_array_add(path,
                                  json_object_new_string(forecast->labels[table.path[i]].text));
    sx_timetable_clear(&table);
    sx_call_lock(call);

    double passed = sx_clock_wall() - forecast->taken;

    spread->p50 = fmax(spread->p50 - passed, 0);
    spread->p90 = fmax(spread->p90 - passed, 0);
    return rc;
}

int sx_handle_eta(struct sx_call *call)
{
    struct sx_inquiry inquiry;
    struct forecast forecast = {.foreseeable = true};
    struct sx_spread spread = {0};
    int rc = sx_inquiry_open(&inquiry, call), active = 0;

    if (rc == 0 && inquiry.pipeline >= 0)
        rc = prepare(call, inquiry.pipeline, &forecast);
    if (rc == 0) {
        json_object *remaining = sx_json_set_object(call->answer, "remaining_s");
        json_object *path = sx_json_set_array(call->answer, "critical_path");

        for (int t = 0; forecast.labels && t < forecast.outlook.problem->task_count; t++)
            active += *forecast.labels[t].text != '\0';
        sx_json_set_string(call->answer, "pipeline",
                           sx_inquiry_label(inquiry.root.pipeline, -1).text);
        describe_stages(call, &inquiry, &forecast);
        sx_json_set_bool(call->answer, "ended", active == 0 && forecast.foreseeable);
        if (active > 0 && forecast.foreseeable)
            rc = foresee(call, &forecast, &spread, path);
        sx_json_set_number(remaining, "p50",
                           forecast.foreseeable ? round(10 * spread.p50) / 10 : NAN);
        sx_json_set_number(remaining, "p90",
                           forecast.foreseeable ? round(10 * spread.p90) / 10 : NAN);
    }
    sx_inquiry_clear(&inquiry);
    sx_outlook_clear(&forecast.outlook);
    free(forecast.precedent);
    free(forecast.labels);
    return rc;
}
