#include "engine/eta.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "common/array.h"
#include "common/error.h"
#include "engine/state.h"
#include "engine/workflow_runs.h"

#define TOO_LARGE "it has too many tasks to plan"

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
        stage->place = all->stages[s].place;
        stage->counts = eta->problem.stages[stage->place];
        stage->basis = basis_of(&all->stages[s], &stage->counts);
        if (stage->counts.blocked)
            eta->whole.reason = "a job of it is held, or waits for something outside the pipeline";
        else if (stage->counts.deferred && !eta->whole.reason)
            eta->whole.reason = TOO_LARGE;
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
        if (counts->samples == 0 || counts->deferred)
            eta->whole.reason =
                counts->deferred ? TOO_LARGE : "a step that is yet to be submitted has no history";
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

static int add_waits(struct sx_eta *eta, struct sx_engine *engine, int pipeline)
{
    const struct sx_pipeline *own = pipeline < 0 ? NULL : &engine->pipelines.items[pipeline];
    struct sx_room room;
    int rc = sx_room_init(&room, engine);

    eta->lone = own && sx_pipeline_is_lone_job(own);
    if (rc == 0 && eta->lone) {
        eta->whole = sx_job_eta_of(engine, &room, own->jobs[0]);
    } else if (rc == 0) {
        rc = sx_stage_delays_prepare(&eta->delays, engine, &room, &eta->problem);
        eta->whole.reason = eta->whole.reason ? eta->whole.reason : eta->delays.reason;
        eta->whole.waits = eta->delays.waits;
        eta->whole.wait_basis = eta->delays.basis;
    }
    sx_room_clear(&room);
    return rc;
}

int sx_eta_prepare(struct sx_eta *eta, struct sx_engine *engine,
                   const struct sx_pipeline_lookup *lookup, struct sx_error *err)
{
    struct sx_pipeline_problem *problem = &eta->problem;
    struct sx_step_graph *between_steps =
        lookup->pipeline < 0 ? sx_workflow_runs_unfinished(engine, lookup->id) : NULL;

    *eta = (struct sx_eta){.stage_count = lookup->stage_count,
                           .ended = true,
                           .whole.times = SX_ETA_UNKNOWN,
                           .snapshot_time = engine->snapshot.now};
    if (!SX_NEW(eta->stages, lookup->stage_count))
        return sx_fail_memory(err);
    for (int i = 0; i < lookup->stage_count; i++)
        eta->stages[i] = (struct sx_eta_stage){.place = -1, .times = SX_ETA_UNKNOWN};
    if (lookup->pipeline < 0 && !between_steps)
        return 0;
    if (build_problem(eta, engine, lookup, between_steps, err) < 0)
        return -1;
    if (!SX_NEW(eta->tasks, problem->problem->task_count))
        return sx_fail_memory(err);
    describe_stages(eta, &engine->pipelines, lookup);
    eta->ended = !eta->whole.reason;
    for (int t = 0; t < problem->problem->task_count; t++) {
        if (problem->refs[t].job) {
            eta->tasks[t] = (struct sx_eta_task){problem->refs[t].job->id, problem->refs[t].task};
            eta->ended = false;
        }
    }
    if (!eta->ended && add_waits(eta, engine, lookup->pipeline) < 0)
        return sx_fail_memory(err);
    eta->hints = sx_warm_start_hints(&engine->warm_start, problem, engine->snapshot.node_count);
    eta->options = (struct sx_plan_options){.seed = engine->options.seed,
                                            .threads = 1,
                                            .budget = engine->options.budget_s,
                                            .clock = engine->options.steady_timer,
                                            .hints = eta->hints};
    return 0;
}

/* The model's wait replaces the plan's, and so must how that varies between draws. */
static void align_first_starts(const struct sx_stage_delays *delays,
                               struct sx_replanned_draws *draws)
{
    for (int draw = 0; draw < draws->count; draw++) {
        struct sx_stage_span *spans = &draws->spans[(size_t)draw * delays->stage_count];
        double first = INFINITY;

        for (int s = 0; s < delays->stage_count; s++)
            if (delays->stages[s].placed && delays->stages[s].waits_now)
                first = fmin(first, spans[s].start);
        for (int s = 0; isfinite(first) && s < delays->stage_count; s++) {
            if (isinf(spans[s].start) || spans[s].start < first)
                continue;
            spans[s].start += delays->planned_wait_s - first;
            spans[s].end += delays->planned_wait_s - first;
        }
    }
}

/* The draws go through the cases of delay in order. Each draw's run times are independent of that.
 */
static struct sx_stage_span span_in(const struct sx_eta *eta,
                                    const struct sx_replanned_draws *draws, int draw, int place)
{
    const struct sx_stage_delay *delay = &eta->delays.stages[place];
    struct sx_stage_span span = draws->spans[(size_t)draw * eta->delays.stage_count + place];
    int k = draw * SX_WAIT_POINTS / draws->count;
    double start = fmax(span.start + delay->start_s[k], 0);

    if (isinf(span.start))
        return span;
    return (struct sx_stage_span){start, fmax(span.end + delay->end_s[k], start)};
}

/* Of the stages from first to last together. */
static struct sx_eta_times times_of(const struct sx_eta *eta,
                                    const struct sx_replanned_draws *draws, int first, int last)
{
    double starts[SX_MAX_REPLANNED_DRAWS], ends[SX_MAX_REPLANNED_DRAWS], now = eta->snapshot_time;

    for (int draw = 0; draw < draws->count; draw++) {
        starts[draw] = INFINITY;
        ends[draw] = 0;
        for (int place = first; place <= last; place++) {
            struct sx_stage_span span = span_in(eta, draws, draw, place);

            starts[draw] = fmin(starts[draw], span.start);
            ends[draw] = fmax(ends[draw], span.end);
        }
    }

    struct sx_forecast start = sx_forecast_of(starts, draws->count);
    struct sx_forecast end = sx_forecast_of(ends, draws->count);

    return (struct sx_eta_times){now + start.p50, now + start.p90, now + end.p50, now + end.p90};
}

static void set_times(struct sx_eta *eta, const struct sx_replanned_draws *draws)
{
    if (!eta->whole.reason)
        eta->whole.times = times_of(eta, draws, 0, eta->delays.stage_count - 1);
    eta->whole.times.start_p50 = eta->whole.times.start_p90 = NAN;
    for (struct sx_eta_stage *stage = eta->stages; stage < eta->stages + eta->stage_count;
         stage++) {
        if (stage->basis == SX_ETA_INACTIVE)
            continue;
        stage->times = times_of(eta, draws, stage->place, stage->place);
        if (stage->counts.running > 0)
            stage->times.start_p50 = stage->times.start_p90 = NAN;
        if (stage->counts.blocked || stage->counts.deferred)
            stage->times.end_p50 = stage->times.end_p90 = NAN;
    }
}

static int forecast_lone_job(struct sx_eta *eta)
{
    for (int i = 0; i < eta->stage_count; i++)
        if (eta->stages[i].place >= 0)
            eta->stages[i].times = eta->whole.times;
    if (!SX_NEW(eta->critical_path, 1))
        return -1;
    for (int t = 0; !eta->whole.reason && t < eta->problem.problem->task_count; t++)
        if (eta->tasks[t].id && eta->path_length == 0)
            eta->critical_path[eta->path_length++] = eta->tasks[t];
    return 0;
}

/* Stages that are not held up have their times, even where the whole has none. */
int sx_eta_forecast(struct sx_eta *eta, struct sx_error *err)
{
    const struct sx_problem *problem = eta->problem.problem;
    struct sx_timed_schedule schedule;
    struct sx_replanned_draws draws = {0};

    if (eta->lone)
        return forecast_lone_job(eta) < 0 ? sx_fail_memory(err) : 0;
    if (eta->ended || eta->delays.reason || eta->delays.stage_count == 0)
        return 0;

    int rc = sx_timed_schedule_make(&schedule, problem, &eta->options, err);

    if (rc == 0 && (sx_forecast_replanned(problem, &schedule, &eta->options,
                                          eta->delays.stage_count, &draws) < 0 ||
                    sx_stage_delays_spread(&eta->delays, problem, &schedule) < 0 ||
                    !SX_NEW(eta->critical_path, schedule.path_length)))
        rc = sx_fail_memory(err);
    if (rc == 0) {
        align_first_starts(&eta->delays, &draws);
        set_times(eta, &draws);
    }
    for (int i = 0; rc == 0 && !eta->whole.reason && i < schedule.path_length; i++)
        if (eta->tasks[schedule.path[i]].id)
            eta->critical_path[eta->path_length++] = eta->tasks[schedule.path[i]];
    free(draws.spans);
    sx_timed_schedule_clear(&schedule);
    return rc;
}

void sx_eta_clear(struct sx_eta *eta)
{
    sx_pipeline_problem_clear(&eta->problem);
    sx_stage_delays_clear(&eta->delays);
    free(eta->stages);
    free(eta->expected);
    free(eta->critical_path);
    free(eta->tasks);
    free(eta->hints);
}
