#include "sextantd/pipeline_lookup.h"

struct sheet {
    json_object *bars;
    const char *stage;
};

static int add_bar(void *row, void *context)
{
    const struct sx_task_interval *bar = row;
    const struct sheet *sheet = context;
    json_object *out = sx_json_push_object(sheet->bars);

    sx_json_set_string(out, "id", sx_job_id_text(bar->id, bar->task).text);
    sx_json_set_string(out, "stage", sheet->stage);
    sx_json_set_string(out, "node", bar->node);
    sx_json_set_number(out, "cpus", bar->cpus);
    sx_json_set_number(out, "start_s", bar->start);
    sx_json_set_number(out, "end_s", bar->end);
    return out ? 0 : -1;
}

static void add_running(const struct sx_daemon *daemon, const struct sx_stage *stage,
                        struct sheet *sheet)
{
    for (int j = 0; j < stage->job_count; j++) {
        const struct sx_job *job = stage->jobs[j];

        if (job->state == SX_JOB_RUNNING)
            add_bar(&(struct sx_task_interval){job->id, job->task, job->cpus,
                                               daemon->engine->snapshot.nodes[job->node].name,
                                               (double)job->start, daemon->engine->snapshot.now},
                    sheet);
    }
}

int sx_handle_gantt(struct sx_rpc *rpc)
{
    /* Start times are cut down to whole seconds, so a bar begins where its length says. Slurm
     * reuses ids, so the owner counts too. */
    static const char *const queries[] = {
        "SELECT plans.* FROM plans JOIN stages USING (id) WHERE id = :id AND uid = :uid",
        "SELECT id, task, node, cpus / max(nodes, 1) AS cpus, max(start, end - seconds) AS start, "
        "end "
        "FROM runs WHERE id = :id AND uid = :uid AND runs.start >= :submitted",
    };
    struct sx_daemon *daemon = rpc->daemon;
    struct sx_pipeline_lookup inquiry;
    struct sheet sheets[] = {{sx_json_set_array(rpc->answer, "planned")},
                             {sx_json_set_array(rpc->answer, "actual")}};
    struct sx_task_interval bar;
    int rc = sx_pipeline_lookup_open(&inquiry, rpc);

    for (int i = 0; rc >= 0 && i < inquiry.stage_count; i++) {
        const struct sx_inquired_stage *stage = &inquiry.stages[i];

        for (int which = 0; rc >= 0 && which < 2; which++) {
            sheets[which].stage = stage->row.name;
            rc = sx_store_each(daemon->store,
                               (struct sx_query){queries[which], sx_stage_fields, &stage->row},
                               sx_plan_fields, &bar, add_bar, &sheets[which], &rpc->err);
        }
        if (stage->in_snapshot >= 0)
            add_running(daemon, &daemon->engine->pipelines.stages[stage->in_snapshot], &sheets[1]);
    }
    sx_json_set_string(rpc->answer, "pipeline", sx_job_id_text(inquiry.root.pipeline, -1).text);
    sx_json_set_bool(rpc->answer, "ended", inquiry.pipeline < 0);
    sx_pipeline_lookup_clear(&inquiry);
    return rc < 0 ? -1 : 0;
}
