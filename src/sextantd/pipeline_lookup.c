#include "sextantd/pipeline_lookup.h"

#include <stdlib.h>
#include <unistd.h>

#include "common/array.h"
#include "common/clock.h"

#define PATIENCE 3.0 /* seconds; the plugin reports at least every two */
#define STALE 30.0

struct sx_shortstr sx_job_id_text(int64_t id, int task)
{
    struct sx_shortstr label;

    if (task < 0)
        snprintf(label.text, sizeof(label.text), "%lld", (long long)id);
    else
        snprintf(label.text, sizeof(label.text), "%lld_%d", (long long)id, task);
    return label;
}

int sx_pipeline_lookup_await_snapshot(struct sx_rpc *rpc)
{
    struct sx_daemon *daemon = rpc->daemon;
    double asked = sx_clock_wall(), deadline = sx_clock_steady() + PATIENCE;

    while (daemon->engine->snapshot.now < asked && sx_clock_steady() < deadline &&
           !daemon->stopping) {
        sx_rpc_unlock(rpc);
        usleep(20000);
        sx_rpc_lock(rpc);
    }
    if (daemon->engine->snapshot.now < asked - STALE)
        return sx_fail(&rpc->err, EAGAIN,
                       "slurmctld is not reporting to sextantd; is Sextant's sched plugin loaded?");
    return 0;
}

static int add_stage(void *row, void *context)
{
    struct sx_pipeline_lookup *inquiry = context;
    const struct sx_stage_record *stage = row;
    int name = sx_strtab_add(&inquiry->names, stage->name);
    struct sx_inquired_stage *slot =
        name < 0 ? NULL : SX_PUSH(inquiry->stages, inquiry->stage_count);

    if (!slot)
        return -1;
    slot->row = *stage;
    slot->row.name = inquiry->names.text[name];
    return 0;
}

/* A job that is in no pipeline is a pipeline of its own, whether it has ended or not. */
static int list_stages(struct sx_pipeline_lookup *inquiry, struct sx_rpc *rpc, int64_t id)
{
    struct sx_daemon *daemon = rpc->daemon;
    int current = sx_pipelines_stage(&daemon->engine->pipelines, id);
    const struct sx_job *job =
        current < 0 ? NULL : daemon->engine->pipelines.stages[current].jobs[0];
    struct sx_stage_record row = {id, id};
    struct sx_query query = {"SELECT id, id AS pipeline, uid, name, CAST(start AS INTEGER) AS "
                             "submitted FROM runs WHERE id = :id ORDER BY end DESC LIMIT 1",
                             sx_stage_fields, &inquiry->root};

    if (job && !job->pipeline_id) {
        row = (struct sx_stage_record){id, id, job->uid, .submitted = job->submitted,
                                       .name = job->name};
        return add_stage(&row, inquiry) < 0 ? sx_fail_memory(&rpc->err) : 0;
    }
    if (sx_stages_read(daemon, id, &inquiry->root))
        query.sql = "SELECT * FROM stages WHERE pipeline = :pipeline AND uid = :uid ORDER BY id";
    return sx_store_each(daemon->store, query, sx_stage_fields, &row, add_stage, inquiry,
                         &rpc->err);
}

int sx_pipeline_lookup_open(struct sx_pipeline_lookup *inquiry, struct sx_rpc *rpc)
{
    const struct sx_pipelines *all = &rpc->daemon->engine->pipelines;
    int64_t id = json_object_get_int64(sx_json_get(rpc->request, "job"));

    *inquiry = (struct sx_pipeline_lookup){.pipeline = -1};
    if (sx_pipeline_lookup_await_snapshot(rpc) < 0 || list_stages(inquiry, rpc, id) < 0)
        return -1;
    if (inquiry->stage_count == 0 || (!rpc->admin && inquiry->stages[0].row.uid != rpc->uid))
        return sx_fail(&rpc->err, ENOENT, "you have no job %lld that Sextant knows of",
                       (long long)id);
    inquiry->root = inquiry->stages[0].row;
    if (sx_snapshot_omits(&rpc->daemon->engine->snapshot, inquiry->root.uid))
        return sx_fail(
            &rpc->err, E2BIG,
            "its owner has too many arrays and dependent jobs pending, and they are left "
            "to Slurm until there are fewer");
    for (int i = 0; i < inquiry->stage_count; i++) {
        int stage = sx_pipelines_stage(all, inquiry->stages[i].row.id);

        if (stage >= 0 && all->stages[stage].jobs[0]->uid != inquiry->root.uid)
            stage = -1;
        if (stage >= 0 && inquiry->pipeline < 0)
            inquiry->pipeline = all->stages[stage].pipeline;
        inquiry->stages[i].in_snapshot = stage;
    }
    return 0;
}

void sx_pipeline_lookup_clear(struct sx_pipeline_lookup *inquiry)
{
    free(inquiry->stages);
    sx_strtab_clear(&inquiry->names);
}
