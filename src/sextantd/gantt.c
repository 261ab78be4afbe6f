#include "sextantd/inquiry.h"

struct sheet {
    json_object *bars;
    const char *stage;
};

static int add_bar(void *row, void *context)
{
    const struct sx_plan_row *bar = row;
    const struct sheet *sheet = context;
    json_object *out = sx_json_push_object(sheet->bars);

    sx_json_set_string(out, "id", sx_inquiry_label(bar->id, bar->task).text);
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
            add_bar(&(struct sx_plan_row){job->id, job->task, job->cpus,
                                          daemon->snapshot.hosts[job->host].name,
                                          (double)job->start, daemon->snapshot.now},
                    sheet);
    }
}

int sx_handle_gantt(struct sx_call *call)
{
    /* Start times are cut down to whole seconds, so a bar begins where its length says. Slurm
     * reuses ids, so the owner counts too. */
    static const char *const queries[] = {
        "SELECT plans.* FROM plans JOIN stages USING (id) WHERE id = :id AND uid = :uid",
        "SELECT id, task, node, cpus / max(nodes, 1) AS cpus, max(start, end - seconds) AS start, "
        "end "
        "FROM runs WHERE id = :id AND uid = :uid AND runs.start >= :submitted",
    };
    struct sx_daemon *daemon = call->daemon;
    struct sx_inquiry inquiry;
    struct sheet sheets[] = {{sx_json_set_array(call->answer, "planned")},
                             {sx_json_set_array(call->answer, "actual")}};
    struct sx_plan_row bar;
    int rc = sx_inquiry_open(&inquiry, call);

    for (int i = 0; rc >= 0 && i < inquiry.stage_count; i++) {
        const struct sx_inquired_stage *stage = &inquiry.stages[i];

        for (int which = 0; rc >= 0 && which < 2; which++) {
            sheets[which].stage = stage->row.name;
            rc = sx_store_each(daemon->store,
                               (struct sx_query){queries[which], sx_stage_fields, &stage->row},
                               sx_plan_fields, &bar, add_bar, &sheets[which], &call->err);
        }
        if (stage->in_snapshot >= 0)
            add_running(daemon, &daemon->pipelines.stages[stage->in_snapshot], &sheets[1]);
    }
    sx_json_set_string(call->answer, "pipeline", sx_inquiry_label(inquiry.root.pipeline, -1).text);
    sx_json_set_bool(call->answer, "ended", inquiry.pipeline < 0);
    sx_inquiry_clear(&inquiry);
    return rc < 0 ? -1 : 0;
}
