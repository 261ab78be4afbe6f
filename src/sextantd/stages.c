#include "sextantd/stages.h"

#include "common/array.h"
#include "common/hashtab.h"

#define F(member) SX_FIELD(struct sx_stage_record, member)
const struct sx_field sx_stage_fields[] = {
    F(id), F(pipeline), F(uid), F(kind), F(submitted), F(name), F(inputs), F(first), F(seen), {0},
};
#undef F

struct sx_known_stage {
    UT_hash_handle hh;
    struct sx_stage_record row;
    int64_t snapshot; /* the last one that it was in */
    bool plan_kept;
};

#define F(member) SX_FIELD(struct sx_task_interval, member)
const struct sx_field sx_plan_fields[] = {F(id), F(task), F(cpus), F(node), F(start), F(end), {0}};
#undef F

static struct sx_known_stage *known(const struct sx_daemon *daemon, int64_t id)
{
    struct sx_known_stage *stage;

    HASH_FIND(hh, daemon->engine->stages, &id, sizeof(id), stage);
    return stage;
}

bool sx_stages_read(struct sx_daemon *daemon, int64_t id, struct sx_stage_record *row)
{
    struct sx_query query = {"SELECT pipeline, uid, kind, submitted, inputs, first FROM stages "
                             "WHERE id = :id",
                             sx_stage_fields, row};

    *row = (struct sx_stage_record){id, .name = ""};
    return sx_store_each(daemon->store, query, sx_stage_fields, row, NULL, NULL, NULL) == 1;
}

static void run(struct sx_daemon *daemon, struct sx_query query)
{
    struct sx_error err;

    if (sx_store_run(daemon->store, query, &err) < 0)
        sx_log("%s", err.text);
}

static void inherit_inputs(const struct sx_daemon *daemon, const struct sx_job *job,
                           struct sx_stage_record *row)
{
    struct sx_dependency dependency;

    for (const char *text = job->dependency;
         !row->inputs && sx_dependency_next(&text, &dependency);) {
        const struct sx_known_stage *parent = known(daemon, dependency.id);

        if (dependency.letter == 'c' && parent && parent->row.uid == row->uid) {
            row->inputs = parent->row.inputs;
            row->first = parent->row.first;
        }
    }
}

/* Takes a stage from the database, or puts it there. Slurm reuses ids in the end, so a row counts
 * only if it was submitted at the same time. */
static struct sx_known_stage *meet(struct sx_daemon *daemon, const struct sx_stage *stage)
{
    struct sx_known_stage *entry = calloc(1, sizeof(*entry));
    const struct sx_job *job = stage->jobs[0];
    int64_t submitted = job->submitted;

    if (!entry)
        return NULL;
    for (int j = 1; j < stage->job_count; j++)
        submitted = SX_MIN(submitted, stage->jobs[j]->submitted);
    entry->plan_kept = sx_stages_read(daemon, stage->id, &entry->row) &&
                       entry->row.uid == job->uid && entry->row.submitted == submitted;
    if (!entry->plan_kept) {
        entry->row = (struct sx_stage_record){.id = stage->id,
                                              .pipeline = stage->id,
                                              .uid = job->uid,
                                              .kind = job->key.kind,
                                              .submitted = submitted,
                                              .name = job->name,
                                              .inputs = job->key.inputs,
                                              .first = job->key.first,
                                              .seen = daemon->engine->snapshot.now};
        for (int j = 0; j < stage->job_count; j++)
            inherit_inputs(daemon, stage->jobs[j], &entry->row);
        run(daemon,
            (struct sx_query){"DELETE FROM plans WHERE id = :id", sx_stage_fields, &entry->row});
        run(daemon,
            (struct sx_query){"INSERT OR REPLACE INTO stages (id, pipeline, uid, name, kind, "
                              "submitted, inputs, first, seen) VALUES (:id, :pipeline, :uid, "
                              ":name, :kind, :submitted, :inputs, :first, :seen)",
                              sx_stage_fields, &entry->row});
        entry->row.name = "";
    }
    HASH_ADD(hh, daemon->engine->stages, row.id, sizeof(entry->row.id), entry);
    if (SX_HASHTAB_ADDED(entry))
        return entry;
    free(entry);
    return NULL;
}

static void annotate(struct sx_job *job, const struct sx_known_stage *stage)
{
    if (stage && stage->row.uid == job->uid) {
        job->pipeline_id = stage->row.pipeline;
        job->key.inputs = stage->row.inputs;
        job->key.first = stage->row.first;
    }
}

static int update_pipeline(struct sx_daemon *daemon, const struct sx_pipeline *pipeline)
{
    const struct sx_stage *stages = daemon->engine->pipelines.stages;
    int64_t root = pipeline->id;

    for (int pass = 0; pass < 2; pass++) {
        for (int s = pipeline->first_stage; s >= 0; s = stages[s].next) {
            struct sx_known_stage *stage = known(daemon, stages[s].id);

            if (!stage && !(stage = meet(daemon, &stages[s])))
                return -1;
            stage->snapshot = daemon->engine->snapshots;
            root = SX_MIN(root, stage->row.pipeline);
            if (pass == 1 && stage->row.pipeline != root) {
                struct sx_stage_record merge = {stage->row.pipeline, root, pipeline->uid};

                run(daemon, (struct sx_query){"UPDATE stages SET pipeline = :pipeline "
                                              "WHERE pipeline = :id AND uid = :uid",
                                              sx_stage_fields, &merge});
                stage->row.pipeline = root;
            }
            for (int j = 0; pass == 1 && j < stages[s].job_count; j++)
                annotate(stages[s].jobs[j], stage);
        }
    }
    return 0;
}

int sx_stages_update(struct sx_daemon *daemon)
{
    struct sx_snapshot *snapshot = &daemon->engine->snapshot;
    struct sx_pipelines *all = &daemon->engine->pipelines;

    for (int j = 0; j < snapshot->job_count; j++)
        annotate(&snapshot->jobs[j], known(daemon, snapshot->jobs[j].id));

    int rc = sx_pipelines_find(all, snapshot);
    bool batched = sx_store_begin(daemon->store, NULL) == 0;

    for (int p = 0; rc == 0 && p < all->count; p++) {
        const struct sx_job *job = all->stages[all->items[p].first_stage].jobs[0];

        if (all->items[p].stage_count > 1 || job->in_pipeline || job->pipeline_id)
            rc = update_pipeline(daemon, &all->items[p]);
    }
    if (batched)
        sx_store_end(daemon->store, 0, NULL);
    SX_HASHTAB_SWEEP(daemon->engine->stages, stage, stage->snapshot == daemon->engine->snapshots,
                     free);
    return rc;
}

void sx_stages_keep_plan(struct sx_daemon *daemon, int pipeline,
                         const struct sx_pipeline_problem *outlook,
                         const struct sx_timed_schedule *table)
{
    const struct sx_pipelines *all = &daemon->engine->pipelines;
    const struct sx_problem *problem = outlook->problem;
    bool news = false;

    for (int t = 0; t < problem->task_count; t++)
        if (sx_task_movable(&problem->tasks[t]) && !outlook->refs[t].trusted)
            return;
    for (int s = all->items[pipeline].first_stage; s >= 0; s = all->stages[s].next) {
        struct sx_known_stage *stage = known(daemon, all->stages[s].id);

        if (stage && !stage->plan_kept)
            news = stage->plan_kept = true;
    }
    if (!news || sx_store_begin(daemon->store, NULL) < 0)
        return;
    for (int t = 0; t < problem->task_count; t++) {
        const struct sx_task_ref *origin = &outlook->refs[t];

        if (!origin->job || problem->tasks[t].cpus == 0)
            continue;

        double now = daemon->engine->snapshot.now;
        struct sx_task_interval row = {origin->job->id,
                                       origin->task,
                                       origin->job->cpus,
                                       problem->nodes[table->plan.node[t]].name,
                                       origin->job->state == SX_JOB_RUNNING
                                           ? (double)origin->job->start
                                           : now + table->start[t],
                                       now + table->end[t]};

        run(daemon, (struct sx_query){"INSERT OR REPLACE INTO plans VALUES (:id, :task, :node, "
                                      ":cpus, :start, :end)",
                                      sx_plan_fields, &row});
    }
    sx_store_end(daemon->store, 0, NULL);
}

void sx_stages_clear(struct sx_daemon *daemon)
{
    SX_HASHTAB_FREE(daemon->engine->stages, free);
}
