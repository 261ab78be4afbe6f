#include "engine/explanation.h"

#include "common/array.h"
#include "common/error.h"
#include "engine/input_cache.h"
#include "engine/input_cache.h"
#include "engine/state.h"
#include "job/obstacle.h"

enum {
    VERDICTS = 1 << 16 /* Slurm numbers jobs in turn, so this many of the latest are kept */
};

struct sx_planning_record {
    uint32_t id;
    unsigned char obstacle; /* when it was last pending */
    bool was_planned, waits_for_better;
};

/* The record that is next to start, or NULL if none is pending. */
static const struct sx_job *next_pending(const struct sx_stage *stage)
{
    const struct sx_job *next = NULL;

    for (int j = 0; j < stage->job_count; j++)
        if (stage->jobs[j]->state != SX_JOB_RUNNING &&
            (!next || stage->jobs[j]->state < next->state))
            next = stage->jobs[j];
    return next;
}

static bool is_alone(const struct sx_pipeline *pipeline, const struct sx_job *job)
{
    return pipeline->stage_count == 1 && !job->in_pipeline && !sx_job_key_is_grouped(&job->key);
}

static enum sx_obstacle obstacle_of(const struct sx_engine *engine,
                                    const struct sx_pipeline *pipeline, const struct sx_job *job)
{
    if (job->obstacle)
        return job->obstacle;
    if (is_alone(pipeline, job))
        return job->key.group && job->key.grouping == SX_GROUPING_NONE ? SX_OBSTACLE_BUSY
                                                                       : SX_OBSTACLE_ALONE;
    if (!sx_engine_acts(engine))
        return SX_OBSTACLE_PAUSED;
    if (job->state == SX_JOB_HELD || job->state == SX_JOB_DEP_NEVER)
        return job->state == SX_JOB_HELD ? SX_OBSTACLE_HELD : SX_OBSTACLE_NEVER_READY;
    if (!pipeline->manageable && job->manageable)
        return SX_OBSTACLE_ALONE;
    return job->manageable ? pipeline->obstacle : SX_OBSTACLE_BUSY;
}

static struct sx_planning_record *find_verdict(const struct sx_engine *engine, int64_t id)
{
    struct sx_planning_record *verdict =
        engine->verdicts ? &engine->verdicts[(uint64_t)id % VERDICTS] : NULL;

    return verdict && verdict->id == id ? verdict : NULL;
}

void sx_verdicts_update(struct sx_engine *engine, const struct sx_placements *placements)
{
    const struct sx_pipelines *all = &engine->pipelines;

    if (!engine->verdicts && !SX_NEW(engine->verdicts, VERDICTS))
        return;
    for (int s = 0; s < all->stage_count; s++) {
        const struct sx_stage *stage = &all->stages[s];
        const struct sx_job *job = next_pending(stage);
        struct sx_planning_record *verdict = &engine->verdicts[(uint64_t)stage->id % VERDICTS];

        if (!job)
            continue;

        enum sx_obstacle obstacle = obstacle_of(engine, &all->items[stage->pipeline], job);

        *verdict = (struct sx_planning_record){
            .id = (uint32_t)stage->id,
            .obstacle = obstacle,
            .was_planned = !obstacle || (verdict->id == stage->id && verdict->was_planned)};
    }
    for (int i = 0; i < placements->job_count; i++) {
        struct sx_planning_record *verdict = find_verdict(engine, placements->jobs[i].id);

        if (verdict)
            verdict->waits_for_better = placements->jobs[i].waits;
    }
}

static const char *awaited_by(const struct sx_engine *engine, const struct sx_job *job,
                              const struct sx_planning_record *verdict)
{
    if (job->state == SX_JOB_HELD)
        return "its release";
    if (job->state == SX_JOB_DEP_NEVER || *job->dependency)
        return "its dependencies";
    if (job->state == SX_JOB_WAITING)
        return (double)job->start > engine->snapshot.now ? "its begin time"
                                                         : "other tasks of its array to end";
    if (job->limited && job->headroom <= 0)
        return "a limit of its QOS or association";
    if (!verdict || verdict->obstacle)
        return "Slurm to start it";
    return verdict->waits_for_better ? "a faster node, on which the plan ends sooner"
                                     : "room on a node, in the plan's order";
}

/* Of a job that is no longer pending. queued is its record if it still runs. */
static enum sx_obstacle past_obstacle(struct sx_engine *engine, const struct sx_run *job,
                                      const struct sx_job *queued)
{
    const struct sx_planning_record *verdict = find_verdict(engine, job->id);
    struct sx_stage_record stage;

    if (verdict)
        return verdict->was_planned ? SX_OBSTACLE_NONE : verdict->obstacle;
    if (queued && !job->key.exact_hash)
        return SX_OBSTACLE_UNTAGGED;
    return (queued ? queued->in_pipeline : job->task >= 0) ||
                   SX_STORAGE_CALL(engine, false, find_stage, job->id, &stage)
               ? SX_OBSTACLE_UNSEEN
               : SX_OBSTACLE_ALONE;
}

int sx_engine_explain(struct sx_engine *engine, int64_t id, int64_t asker, bool admin,
                      struct sx_run *job, json_object *object, struct sx_error *err)
{
    const struct sx_pipelines *all = &engine->pipelines;
    int stage = sx_pipelines_stage(all, id), found = 1;
    const struct sx_job *queued = stage >= 0 ? all->stages[stage].jobs[0] : NULL;
    const struct sx_job *pending = queued ? next_pending(&all->stages[stage]) : NULL;
    const struct sx_planning_record *verdict = find_verdict(engine, id);

    if (queued)
        *job = (struct sx_run){.id = id,
                               .uid = queued->uid,
                               .name = queued->name,
                               .key = queued->key,
                               .submit = (double)SX_EXPECTED_NEVER};
    else if ((found = SX_STORAGE_CALL(engine, 0, find_job, id, false, job, err)) < 0)
        return -1;
    if (!found && sx_snapshot_omits(&engine->snapshot, asker))
        return sx_fail(err, E2BIG,
                       "you have too many arrays and dependent jobs pending, and they are left to "
                       "Slurm until there are fewer");
    if (!found || (!admin && job->uid != asker))
        return sx_fail(err, ENOENT, "you have no job %lld that Sextant knows of", (long long)id);
    /* Slurm cuts a start down to a whole second. */
    if (!queued)
        job->submit = job->start + 1;

    int obstacle = !pending ? past_obstacle(engine, job, queued)
                   : verdict
                       ? verdict->obstacle
                       : obstacle_of(engine, &all->items[all->stages[stage].pipeline], pending);

    sx_json_set_string(object, "state", pending ? "pending" : queued ? "running" : "ended");
    sx_json_set_bool(object, "planned", !obstacle);
    sx_json_set_string(object, "reason", sx_obstacle_text(obstacle));
    sx_json_set_string(object, "waiting_for",
                       pending ? awaited_by(engine, pending, verdict) : NULL);
    if (job->uid == asker)
        sx_engine_write_inputs(engine, job->uid, id, &job->key,
                               sx_json_set_array(object, "inputs"));
    else
        sx_json_set_string(object, "inputs", NULL);
    return 0;
}
