#include <math.h>

#include "common/array.h"
#include "common/error.h"
#include "engine/active_jobs.h"
#include "engine/history_replay.h"
#include "engine/known_works.h"
#include "engine/input_choice.h"
#include "engine/stage_cache.h"

/* Slurm's clock ticks in seconds, so shorter run times are guesses. */
#define MIN_RUN_S 0.3

/* What a start may spend on imputing the run times of timeouts; see load_run(). */
#define MAX_IMPUTING_S 1.0

static bool needs_imputing(const struct sx_run *run)
{
    return sx_state_time_use(run->state) == SX_USE_CENSORED && isnan(run->imputed_s);
}

/* Adds the run to the model, if it counts, and fills in its node_effect and imputed_s.
 * Returns 0, or -1 (ENOMEM). */
static int learn(struct sx_engine *engine, struct sx_run *run)
{
    if (sx_state_time_use(run->state) == SX_USE_NONE || !*run->type)
        return 0;

    const char *type = sx_node_registry_refine(engine->nodes, run->node, run->type);
    struct sx_observation observation = {
        .features = sx_predictor_features(run->uid, run->id, run->task, &run->key, NULL),
        .type = type ? sx_model_type(engine->predictor.model, type) : -1,
        .node = run->nodes == 1 && *run->node ? run->node : NULL,
        .value = fmax(run->seconds, MIN_RUN_S),
        .censored = needs_imputing(run),
        .end_time = run->start > 0 ? fmin(run->end, run->seen) : 0,
        .node_effect = run->node_effect,
    };

    observation.features.input_bytes =
        run->is_new ? sx_input_choice_observe(engine, run) : run->input_bytes;
    observation.features.cpus = sx_run_cpus(run);
    observation.features.nodes = run->nodes;
    if (sx_state_time_use(run->state) == SX_USE_CENSORED && !observation.censored)
        observation.value = run->imputed_s;
    if (observation.type < 0 || sx_model_observe(engine->predictor.model, &observation) < 0)
        return -1;
    sx_known_works_note(engine, run, type);
    run->node_effect = observation.node_effect;
    if (observation.censored)
        run->imputed_s = observation.imputed;
    return 0;
}

struct history_load {
    struct sx_engine *engine;
    double since, imputing_s;
    struct sx_history_replay replay;
};

/* Imputing a timeout's run time takes a fit, so the result is stored. Where many runs lack it, as
 * in a database of version 1, each start imputes some more, and the rest count as they are. */
static int load_run(struct sx_run *run, void *context)
{
    struct history_load *load = context;
    struct sx_engine *engine = load->engine;

    if (run->seen < load->since)
        return 0;
    if (sx_history_replay_add(&load->replay, run) < 0 ||
        sx_request_history_add(&engine->requests, run) < 0)
        return -1;
    if (needs_imputing(run) && load->imputing_s >= MAX_IMPUTING_S)
        run->imputed_s = fmax(run->seconds, MIN_RUN_S);
    if (!needs_imputing(run))
        return learn(engine, run);

    double began = sx_engine_timer(engine);
    int rc = learn(engine, run);

    (void)SX_STORAGE_CALL(engine, 0, update_run, run, NULL);
    load->imputing_s += sx_engine_timer(engine) - began;
    return rc;
}

int sx_engine_load_history(struct sx_engine *engine, double since, struct sx_error *err)
{
    struct history_load load = {
        .engine = engine,
        .since = since,
        .replay = {.models = engine->job_models, .waits = engine->waits.model}};
    bool in_transaction = SX_STORAGE_CALL(engine, 0, begin, NULL) == 0;
    int rc = SX_STORAGE_CALL(engine, 0, each_run, load_run, &load, err);

    if (in_transaction)
        (void)SX_STORAGE_CALL(engine, 0, end, rc, NULL);
    if (sx_history_replay_finish(&load.replay) < 0 && rc >= 0)
        return sx_fail_memory(err);
    return rc < 0 ? -1 : 0;
}

static double input_bytes_of(struct sx_engine *engine, const struct sx_run *run)
{
    struct sx_job_key key = run->key;
    struct sx_stage_record stage;

    if (!key.inputs && sx_stage_cache_find(engine, run->id, &stage) && stage.uid == run->uid &&
        stage.kind == key.kind) {
        key.inputs = stage.inputs;
        key.first = stage.first;
    }
    return sx_input_sizes_find(sx_engine_input_sizes(engine, run->uid, key.inputs),
                               SX_MAX(key.first, 0), run->task);
}

static const char *type_of(struct sx_engine *engine, const struct sx_run *run)
{
    /* A worker of `sextant balance` runs as long as the others do, on any node. */
    if (run->source != SX_RUN_IMPORTED &&
        SX_STORAGE_CALL(engine, false, is_balance_job, run->uid, run->id))
        return "";
    if (run->source == SX_RUN_REPORTED)
        return run->type;

    /* Accounting has no types. Nodes that the cluster lacks count as a type of their own. */
    const char *type = sx_engine_type_of(engine, run->node);

    return type ? type : "unknown";
}

/* Fills in the members that the run's sender does not know. */
static void complete(struct sx_engine *engine, struct sx_run *run, double now)
{
    run->type = type_of(engine, run);
    /* An import may be from long ago, so it says nothing of its node's speed today. */
    run->node_effect = run->source == SX_RUN_IMPORTED ? 0 : NAN;
    run->input_bytes = run->source == SX_RUN_IMPORTED ? NAN : input_bytes_of(engine, run);
    run->seen = run->source == SX_RUN_RECOVERED ? run->end : now;
    run->imputed_s = NAN;
    run->is_new = run->seconds >= 0 && !isnan(run->start) && !isnan(run->end);
    if (run->is_new)
        sx_waits_complete_run(engine, run, now);
}

/* The runs are stored by now. If this fails, they only lack what the model adds to them. */
static void learn_new_runs(struct sx_engine *engine, struct sx_run *runs, int count)
{
    struct sx_error err;
    int begun = SX_STORAGE_CALL(engine, 0, begin, &err), rc = begun;

    for (int i = 0; i < count; i++) {
        if (runs[i].is_new && (learn(engine, &runs[i]) | sx_active_jobs_end(engine, &runs[i]) |
                               sx_request_history_add(&engine->requests, &runs[i])) < 0)
            rc = sx_fail_memory(&err);
        if (runs[i].is_new && rc >= 0)
            rc = SX_STORAGE_CALL(engine, 0, update_run, &runs[i], &err);
    }
    if (begun < 0 || SX_STORAGE_CALL(engine, rc, end, rc, &err) < 0)
        engine->options.log("%s", err.text);
}

int sx_engine_observe(struct sx_engine *engine, struct sx_run *runs, int count, double now,
                      struct sx_error *err)
{
    int rc = 0, added = 0;

    if (SX_STORAGE_CALL(engine, 0, begin, err) < 0)
        return -1;
    for (int i = 0; rc >= 0 && i < count; i++) {
        complete(engine, &runs[i], now);
        if (runs[i].is_new)
            added += (rc = SX_STORAGE_CALL(engine, 1, add_run, &runs[i], err)) > 0;
        if (rc >= 0 && runs[i].is_new && runs[i].explores && runs[i].state != SX_STATE_REQUEUED)
            rc = SX_STORAGE_CALL(engine, 0, add_exploration, runs[i].uid, runs[i].key.kind, now,
                                 err);
    }
    if (SX_STORAGE_CALL(engine, rc, end, rc, err) < 0)
        return -1;
    learn_new_runs(engine, runs, count);
    return added;
}

int sx_engine_observe_peak(struct sx_engine *engine, const struct sx_run *run)
{
    return sx_job_models_add_peak(engine->job_models, run);
}

void sx_engine_forget(struct sx_engine *engine, int64_t uid, int64_t kind, int keep)
{
    sx_model_forget(engine->predictor.model, uid, kind, keep);
    sx_job_models_forget(engine->job_models, uid, kind, keep);
    if (keep == 0)
        sx_request_history_forget(&engine->requests, uid, kind);
}
