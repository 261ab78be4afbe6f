#include "engine/eta.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "common/array.h"
#include "common/error.h"
#include "engine/state.h"
#include "engine/workflow_runs.h"
#include "plan/forecast.h"

static const struct sx_plan_limits limits = {
    .tasks = 200000, .nodes = 1000, .allocs = 50000, .forecast = true};

static enum sx_eta_basis basis_of(const struct sx_stage *stage,
                                  const struct sx_stage_counts *counts)
{
    if (counts->running + counts->planned == 0)
        return SX_ETA_INACTIVE;
    if (counts->samples > 0)
        return SX_ETA_HISTORY;
    return stage->jobs[0]->key.hint > 0 ? SX_ETA_HINT : SX_ETA_NO_BASIS;
}

static void describe_stages(struct sx_eta *eta, const struct sx_pipelines *all,
                            const struct sx_pipeline_lookup *lookup)
{
    for (int i = 0; i < lookup->stage_count; i++) {
        struct sx_eta_stage *stage = &eta->stages[i];
        int s = lookup->stages[i].stage;

        if (s < 0 || all->stages[s].pipeline != lookup->pipeline)
            continue;
        stage->counts = eta->problem.stages[all->stages[s].place];
        stage->basis = basis_of(&all->stages[s], &stage->counts);
        if (stage->counts.blocked || stage->counts.deferred || stage->basis == SX_ETA_NO_BASIS)
            eta->predictable = false;
    }
}

static int describe_expected(struct sx_eta *eta, const struct sx_pipeline *pipeline)
{
    for (int s = 0; pipeline->graph && s < pipeline->graph->count; s++) {
        const struct sx_graph_step *step = &pipeline->graph->steps[s];
        const struct sx_stage_counts *counts = &eta->problem.stages[pipeline->stage_count + s];

        if (step->expected == 0)
            continue;

        struct sx_eta_step *added = SX_PUSH(eta->expected, eta->expected_count);

        if (!added)
            return -1;
        *added = (struct sx_eta_step){.jobs = step->expected, .samples = counts->samples};
        memcpy(added->name, step->name, sizeof(added->name));
        eta->predictable &= counts->samples > 0 && counts->deferred == 0;
    }
    return 0;
}

/* Between one step and the next, a workflow's run has no job in the queue. It is then built as a
 * pipeline of expected jobs alone, after the others in a copy of their list. */
static int build_problem(struct sx_eta *eta, struct sx_engine *engine,
                         const struct sx_pipeline_lookup *lookup, struct sx_step_graph *graph,
                         struct sx_error *err)
{
    struct sx_pipelines all = engine->pipelines;
    struct sx_cluster cluster;
    int pipeline = graph ? all.count++ : lookup->pipeline;

    if (!SX_NEW(all.items, all.count))
        return sx_fail_memory(err);
    for (int p = 0; p < engine->pipelines.count; p++)
        all.items[p] = engine->pipelines.items[p];
    if (graph)
        all.items[pipeline] = (struct sx_pipeline){.id = lookup->id,
                                                   .uid = lookup->stages[0].record.uid,
                                                   .first_stage = -1,
                                                   .graph = graph};

    int rc = sx_cluster_init(&cluster, &all, &engine->predictor) < 0
                 ? sx_fail_memory(err)
                 : sx_pipeline_problem_build(&eta->problem, &cluster, pipeline, limits, err);

    if (rc == 0 && describe_expected(eta, &all.items[pipeline]) < 0)
        rc = sx_fail_memory(err);
    sx_cluster_clear(&cluster);
    free(all.items);
    return rc;
}

int sx_eta_prepare(struct sx_eta *eta, struct sx_engine *engine,
                   const struct sx_pipeline_lookup *lookup, struct sx_error *err)
{
    struct sx_pipeline_problem *problem = &eta->problem;
    struct sx_step_graph *between_steps =
        lookup->pipeline < 0 ? sx_workflow_runs_unfinished(engine, lookup->id) : NULL;

    *eta = (struct sx_eta){.predictable = true,
                           .ended = true,
                           .end_p50 = NAN,
                           .end_p90 = NAN,
                           .snapshot_time = engine->snapshot.now};
    if (!SX_NEW(eta->stages, lookup->stage_count))
        return sx_fail_memory(err);
    if (lookup->pipeline < 0 && !between_steps)
        return 0;
    if (build_problem(eta, engine, lookup, between_steps, err) < 0)
        return -1;
    if (!SX_NEW(eta->tasks, problem->problem->task_count))
        return sx_fail_memory(err);
    describe_stages(eta, &engine->pipelines, lookup);
    eta->ended = eta->predictable;
    for (int t = 0; t < problem->problem->task_count; t++) {
        if (problem->refs[t].job) {
            eta->tasks[t] = (struct sx_eta_task){problem->refs[t].job->id, problem->refs[t].task};
            eta->ended = false;
        }
    }
    eta->hints = sx_warm_start_hints(&engine->warm_start, problem, engine->snapshot.node_count);
    eta->options = (struct sx_plan_options){.seed = engine->options.seed,
                                            .threads = 1,
                                            .budget = engine->options.budget_s,
                                            .clock = engine->options.steady_timer,
                                            .hints = eta->hints};
    return 0;
}

int sx_eta_forecast(struct sx_eta *eta, struct sx_error *err)
{
    const struct sx_problem *problem = eta->problem.problem;
    struct sx_timed_schedule schedule;
    struct sx_forecast makespan;

    if (eta->ended || !eta->predictable)
        return 0;

    int rc = sx_timed_schedule_make(&schedule, problem, &eta->options, err);

    if (rc == 0 && (sx_forecast_replanned(problem, &schedule, &eta->options, &makespan) < 0 ||
                    !SX_NEW(eta->critical_path, schedule.path_length)))
        rc = sx_fail_memory(err);
    if (rc == 0) {
        eta->end_p50 = eta->snapshot_time + makespan.p50;
        eta->end_p90 = eta->snapshot_time + makespan.p90;
        for (int i = 0; i < schedule.path_length; i++)
            if (eta->tasks[schedule.path[i]].id)
                eta->critical_path[eta->path_length++] = eta->tasks[schedule.path[i]];
    }
    sx_timed_schedule_clear(&schedule);
    return rc;
}

void sx_eta_write_expected(const struct sx_eta *eta, json_object *answer)
{
    json_object *list = sx_json_set_array(answer, "expected");

    for (int i = 0; i < eta->expected_count; i++) {
        json_object *out = sx_json_push_object(list);

        sx_json_set_string(out, "step", eta->expected[i].name);
        sx_json_set_number(out, "expected", eta->expected[i].jobs);
        sx_json_set_string(out, "basis", eta->expected[i].samples > 0 ? "history" : "none");
        sx_json_set_number(out, "samples", eta->expected[i].samples);
    }
}

void sx_eta_clear(struct sx_eta *eta)
{
    sx_pipeline_problem_clear(&eta->problem);
    free(eta->stages);
    free(eta->expected);
    free(eta->critical_path);
    free(eta->tasks);
    free(eta->hints);
}
