#include "sextantd/history.h"

#include <math.h>
#include <string.h>

#include "common/array.h"
#include "common/clock.h"
#include "sextantd/purge.h"
#include "sextantd/rpc_balance.h"
#include "sextantd/inputs.h"
#include "sextantd/nodes.h"
#include "sextantd/stages.h"

/* Slurm's clock ticks in seconds, so shorter run times are guesses. */
#define SHORTEST 0.3

/* Seconds that a start may spend on working out what timeouts count for; see replay(). */
#define WEIGHING_TIME 1.0

#define F(member) SX_FIELD_AS(struct sx_history_entry, ending.member, #member)
#define T(member) SX_FIELD_AS(struct sx_history_entry, ending.key.member, #member)
#define R(member) SX_FIELD(struct sx_history_entry, member)
static const struct sx_field run_fields[] = {
    F(id),
    F(task),
    F(start),
    F(end),
    F(uid),
    F(name),
    T(kind),
    SX_FIELD_AS(struct sx_history_entry, ending.key.name_hash, "family"),
    SX_FIELD_AS(struct sx_history_entry, ending.key.exact_hash, "variant"),
    F(node),
    F(type),
    F(nodes),
    F(cpus),
    F(state),
    F(seconds),
    R(size),
    R(seen),
    R(unscored),
    R(node_effect),
    R(counted),
    R(recovered),
    {0},
};

#define THIS_RUN "id = :id AND task = :task AND start = :start"

static bool timed_out(const struct sx_history_entry *run)
{
    return !strcmp(run->ending.state, "TIMEOUT");
}

/* A job that failed or was cancelled says nothing of how long it would have taken. */
static int teach(struct sx_daemon *daemon, struct sx_history_entry *run)
{
    const struct sx_job_end *job = &run->ending;
    bool weighed = timed_out(run) && !isnan(run->counted);
    struct sx_observation lesson = {
        .features = sx_predictor_features(job->uid, job->id, job->task, &job->key, NULL),
        .node = job->nodes == 1 && *job->node ? job->node : NULL,
        .value = weighed ? run->counted : fmax(job->seconds, SHORTEST),
        .censored = timed_out(run) && !weighed,
        .end_time =
            job->start > 0 ? fmin(job->end, run->seen) : 0, /* an import may have no dates */
        .node_effect = run->node_effect,
    };

    if ((!timed_out(run) && strcmp(job->state, "COMPLETED") != 0) || !*job->type)
        return 0;
    lesson.features.input_bytes = run->size;
    lesson.type = sx_model_type(daemon->engine->model, sx_nodes_type(daemon, job->node, job->type));
    if (lesson.type < 0 || sx_model_observe(daemon->engine->model, &lesson) < 0)
        return -1;
    run->node_effect = lesson.node_effect;
    run->counted = lesson.censored ? lesson.imputed : run->counted;
    return 0;
}

static int keep_lesson(struct sx_daemon *daemon, const struct sx_history_entry *run,
                       struct sx_error *err)
{
    struct sx_query update = {
        "UPDATE runs SET node_effect = :node_effect, counted = :counted WHERE " THIS_RUN,
        run_fields, run};

    return sx_store_run(daemon->store, update, err);
}

struct loading {
    struct sx_daemon *daemon;
    double cutoff, weighing;
};

/* Working out what a timeout counts for takes a fit, so the result is stored. Where many lack it,
 * as in a database of version 1, each start works out some more, and the rest count as they are. */
static int replay(void *row, void *context)
{
    struct loading *loading = context;
    struct sx_history_entry *run = row;

    loading->daemon->engine->runs++;
    if (run->seen < loading->cutoff)
        return 0;
    if (isnan(run->counted) && loading->weighing >= WEIGHING_TIME)
        run->counted = fmax(run->ending.seconds, SHORTEST);
    if (!isnan(run->counted) || !timed_out(run))
        return teach(loading->daemon, run);

    double began = sx_clock_steady();
    int rc = teach(loading->daemon, run);

    keep_lesson(loading->daemon, run, NULL);
    loading->weighing += sx_clock_steady() - began;
    return rc;
}

int sx_history_load(struct sx_daemon *daemon, struct sx_error *err)
{
    struct sx_query query = {"SELECT id, task, start, end, uid, kind, family, variant, node, type, "
                             "nodes, state, seconds, size, ifnull(node_effect, 0) AS node_effect, "
                             "counted, seen FROM runs ORDER BY rowid"};
    struct loading loading = {daemon, sx_purge_cutoff(daemon)};
    struct sx_history_entry run = {0};
    bool batched = sx_store_begin(daemon->store, NULL) == 0;
    int rc = sx_store_each(daemon->store, query, run_fields, &run, replay, &loading, err);

    if (batched)
        sx_store_end(daemon->store, rc, NULL);
    return rc < 0 ? -1 : 0;
}

int sx_history_count(struct sx_daemon *daemon, struct sx_error *err)
{
    static const struct sx_field runs_field[] = {{"runs", SX_FIELD_INT64, 0}, {0}};
    struct sx_query query = {"SELECT count(*) AS runs FROM runs"};

    return sx_store_each(daemon->store, query, runs_field, &daemon->engine->runs, NULL, NULL, err) <
                   0
               ? -1
               : 0;
}

struct sx_history_entry sx_history_run(struct sx_daemon *daemon, const struct sx_job_end *ending)
{
    struct sx_history_entry run = {*ending, .node_effect = NAN, .counted = NAN,
                                   .seen = sx_clock_wall(), .unscored = daemon->config.accounting};
    struct sx_job_key *traits = &run.ending.key;
    struct sx_stage_record stage;

    if (!traits->inputs && sx_stages_read(daemon, ending->id, &stage) && stage.uid == ending->uid &&
        stage.kind == traits->kind) {
        traits->inputs = stage.inputs;
        traits->first = stage.first;
    }
    /* A worker of `balance` runs as long as its crew, on any node. With no type, its run teaches
     * nothing, now or at a later start. */
    if (sx_balance_shared(daemon, ending->uid, ending->id))
        run.ending.type = "";
    run.size = sx_input_sizes_find(sx_inputs_find(daemon, ending->uid, traits->inputs),
                                   SX_MAX(traits->first, 0), ending->task);
    return run;
}

/* The plugin's report of a run can come after accounting's, and knows its kind better. */
static int correct(struct sx_daemon *daemon, struct sx_history_entry *run, struct sx_error *err)
{
    struct sx_query update = {
        "UPDATE runs SET kind = :kind, family = :family, variant = :variant, type = :type, "
        "size = :size, end = :end, seconds = :seconds, recovered = 0 "
        "WHERE " THIS_RUN " AND recovered AND kind != :kind AND :variant",
        run_fields, run};
    int changed = run->recovered ? 0 : sx_store_run(daemon->store, update, err);

    run->news |= changed > 0;
    return SX_MIN(changed, 0);
}

/* Slurm gives starts in whole seconds. A job that is requeued and starts again within one has a
 * single row, for the later run. The earlier one has taught nothing. */
static int supersede(struct sx_daemon *daemon, struct sx_history_entry *run, struct sx_error *err)
{
    struct sx_query update = {
        "UPDATE runs SET end = :end, node = :node, type = :type, nodes = :nodes, cpus = :cpus, "
        "state = :state, seconds = :seconds, unscored = :unscored "
        "WHERE " THIS_RUN " AND " SX_HISTORY_SUPERSEDED,
        run_fields, run};
    int changed = sx_store_run(daemon->store, update, err);

    run->news |= changed > 0;
    return SX_MIN(changed, 0);
}

/* Returns 1 if the run was new, 0 if not, or -1. A run that comes late ages with its kind's next
 * one, so that the old never outlasts the new. */
static int insert(struct sx_daemon *daemon, struct sx_history_entry *run, struct sx_error *err)
{
    const struct sx_job_end *job = &run->ending;
    struct sx_query query = {
        "INSERT OR IGNORE INTO runs (id, task, start, end, uid, name, kind, family, variant, node, "
        "type, nodes, cpus, state, seconds, size, seen, unscored, recovered) VALUES (:id, :task, "
        ":start, :end, :uid, :name, :kind, :family, :variant, :node, :type, :nodes, :cpus, :state, "
        ":seconds, :size, min(:seen, ifnull((SELECT seen FROM runs WHERE :kind AND uid = :uid AND "
        "kind = :kind AND end > :end ORDER BY end LIMIT 1), :seen)), :unscored, :recovered)",
        run_fields, run};

    if (!(job->seconds >= 0) || isnan(job->start) || isnan(job->end))
        return 0;

    int added = sx_store_run(daemon->store, query, err);

    run->news = added > 0;
    if (added != 0)
        return added;
    return supersede(daemon, run, err) < 0 ? -1 : correct(daemon, run, err);
}

/* The runs are safe by now. If this fails, they only lack their nodes' effects. */
static void learn(struct sx_daemon *daemon, struct sx_history_entry *runs, int count)
{
    struct sx_error err;
    int begun = sx_store_begin(daemon->store, &err), rc = begun;

    for (int i = 0; i < count; i++) {
        if (runs[i].news && teach(daemon, &runs[i]) < 0)
            rc = sx_fail_memory(&err);
        if (runs[i].news && rc >= 0)
            rc = keep_lesson(daemon, &runs[i], &err);
    }
    if (begun < 0 || sx_store_end(daemon->store, rc, &err) < 0)
        sx_log("%s", err.text);
}

int sx_history_add(struct sx_daemon *daemon, struct sx_history_entry *runs, int count,
                   struct sx_error *err)
{
    int rc = 0, added = 0;

    if (sx_store_begin(daemon->store, err) < 0)
        return -1;
    for (int i = 0; rc >= 0 && i < count; i++)
        added += (rc = insert(daemon, &runs[i], err)) > 0;
    if (sx_store_end(daemon->store, rc, err) < 0)
        return -1;
    daemon->engine->runs += added;
    learn(daemon, runs, count);
    return added;
}
