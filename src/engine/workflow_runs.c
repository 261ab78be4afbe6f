#include "engine/workflow_runs.h"

#include "common/array.h"
#include "common/error.h"
#include "common/hashtab.h"
#include "job/grouping.h"

/* After SX_MAX_RUN_PAUSE_S, a job still joins a run for so long if it bears its id. */
#define MAX_PAUSE_WITH_ID_S (6 * 3600.0)
#define MAX_LATE_S 15.0 /* by which a job may come later than in the earlier run */

struct sx_workflow_run {
    UT_hash_handle hh;
    int64_t group, uid, pipeline;
    bool has_id;
    double seen;
    bool learned; /* and the stages up to last_stage are counted in the graph */
    int64_t last_stage;
    struct sx_step_graph graph;
};

static struct sx_workflow_run *find(const struct sx_engine *engine, const struct sx_job *job)
{
    struct sx_workflow_run *run = NULL;

    if (sx_job_key_is_of_workflow(&job->key))
        HASH_FIND(hh, engine->workflow_runs, &job->key.group, sizeof(job->key.group), run);
    return run;
}

static bool is_over(const struct sx_engine *engine, const struct sx_workflow_run *run)
{
    return engine->snapshot.now >
           run->seen + (run->has_id ? MAX_PAUSE_WITH_ID_S : SX_MAX_RUN_PAUSE_S);
}

int64_t sx_workflow_runs_pipeline_of(const struct sx_engine *engine, const struct sx_job *job)
{
    const struct sx_workflow_run *run = find(engine, job);

    return run && run->uid == job->uid && !is_over(engine, run) ? run->pipeline : 0;
}

static void forget_graph(struct sx_workflow_run *run)
{
    sx_step_graph_clear(&run->graph);
    run->learned = false;
}

static void free_run(struct sx_workflow_run *run)
{
    forget_graph(run);
    free(run);
}

static struct sx_workflow_run *get(struct sx_engine *engine, const struct sx_job *job)
{
    struct sx_workflow_run *run = find(engine, job);

    if (run || !(run = malloc(sizeof(*run))))
        return run && run->uid == job->uid ? run : NULL;
    *run = (struct sx_workflow_run){
        .group = job->key.group, .uid = job->uid, .has_id = job->key.grouping == SX_GROUPING_RUN};
    HASH_ADD(hh, engine->workflow_runs, group, sizeof(run->group), run);
    if (SX_HASHTAB_ADDED(run))
        return run;
    free(run);
    return NULL;
}

static int add_past_job(struct sx_run *past, void *graph)
{
    return sx_step_graph_add(graph, past);
}

static void count_jobs(struct sx_workflow_run *run, int64_t id, int64_t kind, int jobs)
{
    struct sx_graph_step *step = sx_step_graph_find(&run->graph, kind);

    if (step)
        step->submitted += jobs;
    run->last_stage = SX_MAX(run->last_stage, id);
}

struct ended_stages {
    const struct sx_pipelines *all;
    struct sx_workflow_run *run;
};

static int count_stage(const struct sx_stage_record *record, void *context)
{
    const struct ended_stages *stages = context;

    if (sx_pipelines_stage(stages->all, record->id) < 0)
        count_jobs(stages->run, record->id, record->kind, 1);
    return 0;
}

/* Also counts the run's jobs that have ended, as after a pause or a restart of the daemon. */
static void learn(struct sx_engine *engine, struct sx_workflow_run *run, const struct sx_job *job)
{
    struct sx_stage_record stage = {
        .pipeline = run->pipeline, .uid = run->uid, .kind = job->key.kind};
    struct ended_stages ended = {.all = &engine->pipelines, .run = run};
    struct sx_error err = {"out of memory"};

    if (SX_STORAGE_CALL(engine, 0, each_run_before, &stage, add_past_job, &run->graph, &err) < 0 ||
        sx_step_graph_link(&run->graph) < 0 ||
        SX_STORAGE_CALL(engine, 0, each_stage, job->id, count_stage, &ended, &err) < 0) {
        engine->options.log("%s", err.text);
        forget_graph(run);
    }
    run->learned = true;
}

static void follow(struct sx_engine *engine, struct sx_pipeline *pipeline, const struct sx_job *job,
                   bool *may_learn)
{
    struct sx_workflow_run *run = get(engine, job);

    if (!run)
        return;
    if (run->pipeline != job->pipeline_id)
        forget_graph(run);
    run->pipeline = job->pipeline_id;
    run->seen = engine->snapshot.now;

    int64_t counted = run->learned ? run->last_stage : 0;

    if (!run->learned && !*may_learn)
        return;
    if (!run->learned) {
        learn(engine, run, job);
        *may_learn = false;
    }
    for (int j = 0; j < pipeline->job_count; j++)
        if (pipeline->jobs[j]->id > counted)
            count_jobs(run, pipeline->jobs[j]->id, pipeline->jobs[j]->key.kind,
                       sx_job_task_count(pipeline->jobs[j]));
    pipeline->graph = sx_step_graph_expect(&run->graph) > 0 ? &run->graph : NULL;
}

void sx_workflow_runs_update(struct sx_engine *engine)
{
    struct sx_pipelines *all = &engine->pipelines;
    bool may_learn = true; /* it takes a query, so one run does it in each cycle */

    for (struct sx_pipeline *pipeline = all->items; pipeline < all->items + all->count; pipeline++)
        if (pipeline->workflow_job)
            follow(engine, pipeline, pipeline->workflow_job, &may_learn);
    for (struct sx_workflow_run *run = engine->workflow_runs; run; run = run->hh.next)
        if (engine->snapshot.now > run->seen + SX_MAX_RUN_PAUSE_S)
            forget_graph(run);
    SX_HASHTAB_SWEEP(engine->workflow_runs, run, !is_over(engine, run), free_run);
}

struct sx_step_graph *sx_workflow_runs_unfinished(const struct sx_engine *engine, int64_t pipeline)
{
    struct sx_workflow_run *run = engine->workflow_runs;

    while (run && run->pipeline != pipeline)
        run = run->hh.next;
    for (int s = 0; run && s < run->graph.count; s++)
        if (run->graph.steps[s].expected > 0 &&
            engine->snapshot.now < run->seen + run->graph.steps[s].lag_s + MAX_LATE_S)
            return &run->graph;
    return NULL;
}

void sx_workflow_runs_clear(struct sx_engine *engine)
{
    SX_HASHTAB_FREE(engine->workflow_runs, free_run);
}
