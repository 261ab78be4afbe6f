#include "sextantd/history.h"

#include <math.h>
#include <string.h>

#include "common/array.h"
#include "common/clock.h"
#include "sextantd/inputs.h"
#include "sextantd/nodes.h"
#include "sextantd/stages.h"
#include "sextantd/verdicts.h"

/* Slurm's clock ticks in seconds, so shorter run times are guesses. */
#define SHORTEST 0.3

struct run {
    struct sx_ending ending;
    double size, node_effect;
    double seen; /* when it was stored, from which it ages */
    bool unscored;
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
    SX_FIELD(struct run, seen),
    SX_FIELD(struct run, unscored),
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
    if ((lesson.type = sx_model_type(daemon->model, sx_nodes_type(daemon, job->node, job->type))) <
            0 ||
        sx_model_learn(daemon->model, &lesson) < 0)
        return -1;
    run->node_effect = lesson.node_effect;
    return 0;
}

int sx_history_load(struct sx_daemon *daemon, struct sx_error *err)
{
    struct sx_query query = {"SELECT id, task, end, uid, kind, family, variant, node, type, nodes, "
                             "state, seconds, size, ifnull(node_effect, 0) AS node_effect "
                             "FROM runs ORDER BY rowid"};
    struct run run = {0};

    return sx_store_each(daemon->store, query, run_fields, &run, teach, daemon, err) < 0 ? -1 : 0;
}

/* A run can come twice: if the answer to its report was lost, or from an import. Only the first
 * teaches. Returns 1 if it was new, 0 if not, or -1. */
static int add_run(struct sx_daemon *daemon, struct run *run, struct sx_error *err)
{
    const struct sx_ending *job = &run->ending;
    struct sx_query insert = {
        "INSERT OR IGNORE INTO runs (id, task, start, end, uid, name, kind, family, "
        "variant, node, type, nodes, cpus, state, seconds, size, seen, unscored) VALUES (:id, "
        ":task, "
        ":start, :end, :uid, :name, :kind, :family, :variant, :node, :type, :nodes, "
        ":cpus, :state, :seconds, :size, :seen, :unscored)",
        run_fields, run};
    struct sx_query update = {
        "UPDATE runs SET node_effect = :node_effect WHERE rowid = last_insert_rowid()", run_fields,
        run};

    if (!(job->seconds >= 0) || isnan(job->start) || isnan(job->end))
        return 0;
    run->seen = sx_clock_wall();

    int added = sx_store_run(daemon->store, insert, err);

    if (added <= 0)
        return added;
    return teach(run, daemon) < 0 ? sx_fail_memory(err) : sx_store_run(daemon->store, update, err);
}

static int add_ending(struct sx_daemon *daemon, const json_object *report, struct sx_error *err)
{
    struct run run = {.node_effect = NAN, .unscored = daemon->config.accounting};
    struct sx_ending *job = &run.ending;
    struct sx_stage_row stage;

    sx_record_read(sx_ending_fields, job, report);
    if (!job->traits.inputs && sx_stages_read(daemon, job->id, &stage) && stage.uid == job->uid &&
        stage.kind == job->traits.kind) {
        job->traits.inputs = stage.inputs;
        job->traits.first = stage.first;
    }
    run.size = sx_sizes_find(sx_inputs_find(daemon, job->uid, job->traits.inputs),
                             SX_MAX(job->traits.first, 0), job->task);
    return add_run(daemon, &run, err);
}

/* A node that the cluster does not have now counts as a type of its own. */
int sx_handle_import(struct sx_call *call)
{
    struct sx_daemon *daemon = call->daemon;
    json_object *runs = sx_json_get(call->request, "runs");
    int rc = 0, added = 0;

    if (daemon->snapshot.host_count == 0)
        return sx_fail(
            &call->err, EAGAIN,
            "slurmctld has not told sextantd of its nodes yet; is Sextant's sched plugin loaded?");
    if (sx_store_begin(daemon->store, &call->err) < 0)
        return -1;
    for (int i = 0; rc >= 0 && i < sx_json_length(runs); i++) {
        struct run run = {.size = NAN};

        sx_record_read(sx_ending_fields, &run.ending, json_object_array_get_idx(runs, i));
        if (!(run.ending.type = sx_verdicts_type_of(daemon, run.ending.node)))
            run.ending.type = "unknown";
        added += (rc = add_run(daemon, &run, &call->err)) > 0;
    }
    sx_json_set_number(call->answer, "added", added);
    return sx_store_end(daemon->store, rc, &call->err);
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
        "DELETE FROM runs WHERE rowid IN (SELECT rowid FROM runs WHERE seen < :cutoff LIMIT 5000)",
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
