#include "sextantd/history.h"

#include <math.h>
#include <string.h>

#include "common/array.h"
#include "common/clock.h"
#include "sextantd/inputs.h"
#include "sextantd/stages.h"

/* Slurm's clock ticks in seconds, so shorter run times are guesses. */
#define SHORTEST 0.3

struct run {
    struct sx_ending ending;
    double size, node_effect;
};

#define F(member) SX_FIELD_AS(struct run, ending.member, #member)
#define T(member) SX_FIELD_AS(struct run, ending.traits.member, #member)
static const struct sx_field run_fields[] = {
    F(id),
    F(task),
    F(start),
    F(end),
    F(uid),
    F(name),
    T(kind),
    T(family),
    T(variant),
    F(node),
    F(type),
    F(nodes),
    F(cpus),
    F(state),
    F(seconds),
    SX_FIELD(struct run, size),
    SX_FIELD(struct run, node_effect),
    {0},
};

/* A job that failed or was cancelled says nothing of how long it would have taken. */
static int teach(void *row, void *context)
{
    struct sx_daemon *daemon = context;
    struct run *run = row;
    const struct sx_ending *job = &run->ending;
    struct sx_lesson lesson = {
        .subject = sx_subject_of(job->uid, job->id, job->task, &job->traits, NULL),
        .node = job->nodes == 1 && *job->node ? job->node : NULL,
        .value = fmax(job->seconds, SHORTEST),
        .at_least = !strcmp(job->state, "TIMEOUT"),
        .when = job->end,
        .node_effect = run->node_effect,
    };

    daemon->runs++;
    if ((!lesson.at_least && strcmp(job->state, "COMPLETED") != 0) || !*job->type)
        return 0;
    lesson.subject.size = run->size;
    if ((lesson.type = sx_model_type(daemon->model, job->type)) < 0 ||
        sx_model_learn(daemon->model, &lesson) < 0)
        return -1;
    run->node_effect = lesson.node_effect;
    return 0;
}

int sx_history_load(struct sx_daemon *daemon, struct sx_error *err)
{
    struct sx_query query = {"SELECT id, task, end, uid, kind, family, variant, node, type, nodes, "
                             "state, seconds, size, ifnull(node_effect, 0) AS node_effect "
                             "FROM runs ORDER BY end"};
    struct run run = {0};

    return sx_store_each(daemon->store, query, run_fields, &run, teach, daemon, err) < 0 ? -1 : 0;
}

/* A report can come twice, if the answer to it was lost. Only the first teaches. */
static int add_ending(struct sx_daemon *daemon, const json_object *report, struct sx_error *err)
{
    struct run run = {.node_effect = NAN};
    struct sx_ending *job = &run.ending;
    struct sx_stage_row stage;

    sx_record_read(sx_ending_fields, job, report);
    if (!(job->seconds >= 0) || isnan(job->start) || isnan(job->end) || job->traits.first < 0)
        return 0;
    if (!job->traits.inputs && sx_stages_read(daemon, job->id, &stage) && stage.uid == job->uid &&
        stage.kind == job->traits.kind) {
        job->traits.inputs = stage.inputs;
        job->traits.first = stage.first;
    }
    run.size = sx_sizes_find(sx_inputs_find(daemon, job->uid, job->traits.inputs),
                             job->traits.first, job->task);

    int added = sx_store_run(
        daemon->store,
        (struct sx_query){
            "INSERT OR IGNORE INTO runs (id, task, start, end, uid, name, kind, family, "
            "variant, node, type, nodes, cpus, state, seconds, size) VALUES (:id, :task, "
            ":start, :end, :uid, :name, :kind, :family, :variant, :node, :type, :nodes, "
            ":cpus, :state, :seconds, :size)",
            run_fields, &run},
        err);

    if (added <= 0)
        return added;
    if (teach(&run, daemon) < 0)
        return sx_fail_memory(err);
    return sx_store_run(daemon->store,
                        (struct sx_query){"UPDATE runs SET node_effect = :node_effect "
                                          "WHERE rowid = last_insert_rowid()",
                                          run_fields, &run},
                        err);
}

/* If this fails, the plugin keeps the reports and sends them again. */
int sx_handle_reports(struct sx_call *call)
{
    struct sx_daemon *daemon = call->daemon;
    json_object *reports = sx_json_get(call->request, "reports");
    int rc = 0;

    if (sx_store_begin(daemon->store, &call->err) < 0)
        return -1;
    for (int i = 0; rc >= 0 && i < sx_json_length(reports); i++) {
        json_object *report = json_object_array_get_idx(reports, i);
        const char *type = sx_json_string(report, "report", "");

        if (!strcmp(type, "ending"))
            rc = add_ending(daemon, report, &call->err);
        else if (!strcmp(type, "inputs"))
            rc = sx_inputs_add(daemon, report, &call->err);
    }
    sx_json_set_number(call->answer, "stored", sx_json_length(reports));
    return sx_store_end(daemon->store, rc, &call->err);
}

int sx_history_age(struct sx_daemon *daemon, struct sx_error *err)
{
    static const struct sx_field cutoff_field[] = {{"cutoff", SX_FIELD_DOUBLE, 0}, {0}};
    /* The limits keep each call short. */
    static const char *const deletions[] = {
        "DELETE FROM runs WHERE rowid IN (SELECT rowid FROM runs WHERE end < :cutoff LIMIT 5000)",
        "DELETE FROM inputs WHERE seen < :cutoff",
        "DELETE FROM plans WHERE id IN (SELECT id FROM stages WHERE seen < :cutoff LIMIT 100)",
        "DELETE FROM stages WHERE id IN (SELECT id FROM stages WHERE seen < :cutoff LIMIT 100)",
    };
    double cutoff = sx_clock_wall() - 86400 * daemon->config.history_days;

    for (int i = 0; i < SX_COUNT(deletions); i++)
        if (sx_store_run(daemon->store, (struct sx_query){deletions[i], cutoff_field, &cutoff},
                         err) < 0)
            return -1;
    return 0;
}
