#include "sextantd/rpc_advice.h"

#include <stdlib.h>

#include "common/array.h"
#include "common/clock.h"
#include "engine/job_estimate.h"
#include "engine/profile_feed.h"
#include "engine/run_usage.h"
#include "sextantd/rpc_pipeline.h"
#include "store/kinds.h"

/* Profiles for the plugin are built in short batches. The pause after each is in proportion to its
 * CPU time, as a batch may also wait for the lock through a whole cycle. */
#define BATCH_S 0.01
#define PAUSE_RATIO 20
#define MAX_PAUSE_S 5.0

#define MAX_SNAPSHOT_AGE_S 30.0
#define POLL_WAIT_S 1.0 /* the plugin polls five times a second */

struct sx_advice_state {
    struct sx_node_groups groups;
    struct sx_profile_feed feed;
    struct sx_request_log requests;
    int64_t form_cursor;
    double next_batch; /* on the steady clock */
    double polled[2];  /* the last two times, on the wall clock; the older first */
};

void sx_advice_touch(struct sx_daemon *daemon, int64_t id)
{
    sx_profile_feed_touch(&daemon->advice->feed, daemon->engine, id);
}

static int finish_profile(struct sx_rpc *rpc, struct sx_profile_builder *builder)
{
    static pthread_mutex_t memory_lock = PTHREAD_MUTEX_INITIALIZER;

    sx_rpc_unlock(rpc);
    pthread_mutex_lock(&memory_lock);

    int rc = sx_profile_builder_fit_memory(builder, &rpc->err);

    pthread_mutex_unlock(&memory_lock);
    sx_rpc_lock(rpc);
    if (rc == 0)
        sx_profile_builder_add_times(builder);
    return rc;
}

/* A search that fails leaves the profile without the optimiser's answers. */
static void write_profile(struct sx_rpc *rpc, struct sx_kind_profile profile, json_object *out)
{
    struct sx_advice_state *state = rpc->daemon->advice;
    struct sx_config_search *search =
        profile.key.exact_hash ? NULL
                               : sx_config_search_create(rpc->daemon->engine, &state->groups,
                                                         &profile, NULL, &state->requests, NULL);

    sx_rpc_unlock(rpc);
    if (search)
        (void)sx_config_search_run(search, &profile.scaling, NULL);
    sx_kind_profile_write(&profile, out);
    sx_config_search_destroy(search);
    sx_rpc_lock(rpc);
}

static int write_updates(struct sx_rpc *rpc)
{
    struct sx_engine *engine = rpc->daemon->engine;
    struct sx_advice_state *state = rpc->daemon->advice;
    const struct sx_node_groups *groups = &state->groups;
    json_object *profiles = sx_json_set_array(rpc->answer, "profiles");
    struct sx_profile_key key;
    int rc = sx_node_groups_update(&state->groups, engine, &rpc->err);

    if (rc == 0 && (rc = sx_profile_feed_poll(&state->feed, engine, groups, &rpc->err)) > 0)
        sx_fields_write_all(sx_node_group_fields, groups->items, groups->count,
                            sizeof(*groups->items), sx_json_set_array(rpc->answer, "groups"));
    for (double until = sx_clock_steady() + BATCH_S; rc >= 0 && groups->count > 0 &&
                                                     sx_clock_steady() < until &&
                                                     sx_profile_feed_next(&state->feed, &key);) {
        struct sx_profile_builder *builder =
            sx_profile_builder_create(engine, groups, key, NAN, &rpc->err);

        rc = builder ? finish_profile(rpc, builder) : -1;
        if (rc == 0 && !sx_kind_profile_is_empty(sx_profile_builder_result(builder)))
            write_profile(rpc, *sx_profile_builder_result(builder), sx_json_push_object(profiles));
        sx_profile_builder_destroy(builder);
    }
    return rc;
}

/* The job_submit plugin's poll. */
static int handle_advice(struct sx_rpc *rpc)
{
    struct sx_daemon *daemon = rpc->daemon;
    struct sx_advice_state *state = daemon->advice;
    double began = sx_clock_steady();

    if (json_object_get_boolean(sx_json_get(rpc->request, "resync"))) {
        sx_profile_feed_resync(&state->feed);
        state->form_cursor = 0;
    }
    (void)sx_store_write_forms(daemon->store, &state->form_cursor,
                               sx_json_set_array(rpc->answer, "forms"), NULL);
    sx_request_log_add(&state->requests, sx_json_get(rpc->request, "requests"));
    state->polled[0] = state->polled[1];
    state->polled[1] = rpc->received;
    if (began >= state->next_batch) {
        double cpu_s = sx_clock_read(CLOCK_THREAD_CPUTIME_ID);

        if (write_updates(rpc) < 0)
            return -1;
        cpu_s = sx_clock_read(CLOCK_THREAD_CPUTIME_ID) - cpu_s;
        state->next_batch = began + fmin(PAUSE_RATIO * cpu_s, MAX_PAUSE_S);
    }
    sx_json_set_bool(rpc->answer, "acts",
                     sx_engine_acts(daemon->engine) && sx_engine_snapshot(daemon->engine)->now >
                                                           rpc->received - MAX_SNAPSHOT_AGE_S);
    sx_json_set_number(rpc->answer, "submit", daemon->config.submit);
    sx_json_set_bool(rpc->answer, "always_print", daemon->config.always_print);
    sx_json_set_number(rpc->answer, "aim", daemon->config.aim);
    sx_json_set_number(rpc->answer, "max_explorations", daemon->config.trials);
    return 0;
}

/* The poll that is under way may have left before the job came, so its request takes two. */
static int await_job(struct sx_rpc *rpc)
{
    struct sx_pipeline_lookup lookup;

    if (rpc->daemon->advice->polled[0] < rpc->received && sx_rpc_defer(rpc, POLL_WAIT_S) < 0)
        return -1;

    int rc = sx_rpc_find_pipeline(rpc, &lookup);

    sx_pipeline_lookup_clear(&lookup);
    return rc;
}

/* `sextant advise` and `sextant predict`. */
static int handle_advise(struct sx_rpc *rpc)
{
    struct sx_daemon *daemon = rpc->daemon;
    struct sx_advice_state *state = daemon->advice;
    struct sx_job_advice advice = {
        .id = json_object_get_int64(sx_json_get(rpc->request, "job")),
        .name_hash = json_object_get_int64(sx_json_get(rpc->request, "name_hash")),
        .inputs_text = sx_json_string(rpc->request, "inputs", NULL),
        .request = sx_job_request_read(sx_json_get(rpc->request, "request"))};

    sx_fields_read(sx_profile_key_fields, &advice.key, rpc->request);
    advice.key.uid = rpc->uid;
    if ((advice.id ? await_job(rpc)
                   : sx_store_resolve_kind(daemon->store, rpc->uid, rpc->request, &advice.key.kind,
                                           &rpc->err)) < 0 ||
        sx_node_groups_update(&state->groups, daemon->engine, &rpc->err) < 0)
        return -1;

    int rc = sx_job_advice_prepare(&advice, daemon->engine, &state->groups, &state->requests,
                                   rpc->admin ? SX_ANY_OWNER : (int64_t)rpc->uid, &rpc->err);

    if (rc == 0)
        sx_job_estimate_write(daemon->engine, &advice, sx_json_set_object(rpc->answer, "estimate"));
    if (rc == 0 && (rc = finish_profile(rpc, advice.builder)) == 0 &&
        (rc = sx_job_advice_search(&advice, daemon->engine, &rpc->err)) == 0) {
        sx_rpc_unlock(rpc);
        if ((rc = sx_job_advice_rank(&advice, daemon->config.aim, &rpc->err)) == 0)
            sx_ranking_write_json(&advice.ranking, rpc->answer);
        sx_rpc_lock(rpc);
        sx_run_usage_write_class(daemon->engine, advice.key.uid, advice.id, rpc->answer);
    }
    sx_job_advice_clear(&advice);
    return rc;
}

static int open_module(struct sx_daemon *daemon, struct sx_error *err)
{
    return SX_NEW(daemon->advice, 1) ? 0 : sx_fail_memory(err);
}

static void close_module(struct sx_daemon *daemon)
{
    if (!daemon->advice)
        return;
    sx_profile_feed_clear(&daemon->advice->feed);
    sx_request_log_clear(&daemon->advice->requests);
    free(daemon->advice);
    daemon->advice = NULL;
}

static const struct sx_route routes[] = {
    {.type = "advice", .sender = SX_CONTROLLER, .handle = handle_advice},
    {.type = "advise", .sender = SX_ANY_USER, .handle = handle_advise},
    {0},
};

const struct sx_module sx_advice_module = {
    .routes = routes, .open = open_module, .close = close_module};
