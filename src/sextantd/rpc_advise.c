#include <math.h>
#include <stdlib.h>

#include "common/array.h"
#include "advice/message.h"
#include "sextantd/advice.h"
#include "sextantd/advice_profile.h"
#include "sextantd/inputs.h"
#include "sextantd/pipeline_lookup.h"

/* The job that a user asks about. */
struct subject {
    int64_t id;
    struct sx_profile_key key;
    int64_t family;
    struct sx_job_request wish;
    const struct sx_job *queued; /* or NULL */
    json_object *request;        /* that the wish points into, or NULL */
};

#define F(member) SX_FIELD_AS(struct subject, key.member, #member)
static const struct sx_field subject_fields[] = {
    F(uid),
    F(kind),
    F(exact_hash),
    SX_FIELD(struct subject, id),
    SX_FIELD_AS(struct subject, family, "name_hash"),
    SX_FIELD_AS(struct subject, wish.cpus, "job_cpus"),
    SX_FIELD_AS(struct subject, wish.nodes, "job_nodes"),
    {0},
};

static void take_queued(struct subject *subject, struct sx_daemon *daemon,
                        const struct sx_stage *stage)
{
    const struct sx_job *job = stage->jobs[0];
    const struct sx_input_sizes *sizes = sx_inputs_find(daemon, job->uid, job->key.inputs);
    struct sx_job_request *wish = &subject->wish;

    subject->key = (struct sx_profile_key){job->uid, job->key.kind, job->key.exact_hash};
    subject->family = job->key.name_hash;
    subject->queued = job;
    wish->cpus = job->cpus;
    wish->gpus = job->gpus;
    wish->exclusive = job->exclusive;
    wish->memory = job->memory > 0 ? (double)job->memory : NAN;
    wish->limit = job->limit > 0 ? (double)job->limit : NAN;
    for (int j = 0; job->state == SX_JOB_RUNNING && job->task < 0 && j < stage->job_count; j++) {
        wish->nodes++;
        wish->cpus += j > 0 ? stage->jobs[j]->cpus : 0;
    }
    for (int i = 0; sizes && i < sizes->count; i++)
        wish->input_bytes = fmax(wish->input_bytes, sizes->items[i].bytes);
}

/* Without the job's own request, no option can be named that is sure to suit it. */
static void take_request(struct subject *subject, const struct sx_daemon *daemon)
{
    struct sx_job_request *wish = &subject->wish;
    double limit = wish->limit;

    subject->request = sx_request_log_find(sx_advice_requests(daemon), subject->key, subject->id);
    wish->partial = !subject->request;
    if (subject->request)
        sx_fields_read(sx_job_request_fields, wish, subject->request);
    wish->limit = subject->queued ? limit : wish->limit; /* it may have been changed since */
    wish->burst = 0;
}

/* Returns 1 if the caller may know of it, 0 if not, or -1. */
static int look_up(struct subject *subject, struct sx_rpc *rpc)
{
    struct sx_daemon *daemon = rpc->daemon;
    struct sx_query query = {
        "SELECT uid, kind, family AS name_hash, variant AS exact_hash, cpus AS job_cpus, "
        " nodes AS job_nodes FROM runs "
        "WHERE id = :id ORDER BY end DESC LIMIT 1",
        subject_fields, subject};
    int stage = sx_pipelines_stage(&daemon->engine->pipelines, subject->id), found = 1;

    if (stage >= 0)
        take_queued(subject, daemon, &daemon->engine->pipelines.stages[stage]);
    else
        found = sx_store_each(daemon->store, query, subject_fields, subject, NULL, NULL, &rpc->err);
    return found <= 0 ? found : rpc->admin || subject->key.uid == rpc->uid;
}

static int find_subject(struct subject *subject, struct sx_rpc *rpc)
{
    struct sx_pipeline_lookup inquiry;

    sx_fields_read(subject_fields, subject, rpc->request);
    sx_fields_read(sx_job_request_fields, &subject->wish, sx_json_get(rpc->request, "wish"));
    subject->key.uid = rpc->uid;
    if (!(subject->id = json_object_get_int64(sx_json_get(rpc->request, "job"))))
        return 0;

    struct sx_job_request asked = subject->wish;

    /* These wait for a job that has just been submitted. */
    sx_advice_await_requests(rpc);

    int rc = sx_pipeline_lookup_open(&inquiry, rpc);

    sx_pipeline_lookup_clear(&inquiry);
    if (rc == 0 && (rc = look_up(subject, rpc)) == 0)
        return sx_fail(&rpc->err, ENOENT, "you have no job %lld that Sextant knows of",
                       (long long)subject->id);
    if (rc < 0)
        return -1;
    take_request(subject, rpc->daemon);
    subject->wish.input_bytes =
        isnan(asked.input_bytes) ? subject->wish.input_bytes : asked.input_bytes;
    subject->wish.deadline_s =
        isnan(asked.deadline_s) ? subject->wish.deadline_s : asked.deadline_s;
    return 0;
}

/* In the order in which the plugin looks. */
static int compile(struct sx_kind_profile *profile, const struct subject *subject,
                   struct sx_rpc *rpc, const struct sx_node_groups *groups)
{
    const struct sx_profile_key keys[] = {
        subject->key, {subject->key.uid, subject->key.kind}, {subject->key.uid, subject->family}};
    int rc = 0;

    for (int i = 0; rc == 0 && sx_kind_profile_is_empty(profile) && i < SX_COUNT(keys); i++)
        rc = sx_kind_profile_build(profile, keys[i], subject->wish.input_bytes, rpc->daemon, groups,
                                   &rpc->err);
    return rc;
}

/* Slurm has already worked out which nodes a queued job may use. */
static void close_berths(struct sx_node_group *groups, int count, const struct sx_job *job,
                         const struct sx_snapshot *snapshot)
{
    for (int b = 0; job && job->manageable && b < count; b++) {
        bool open = false;

        for (int h = 0; !open && h < snapshot->node_count; h++)
            open = snapshot->node_masks.text[job->node_mask][h] != SX_ELIGIBLE_NEVER &&
                   sx_node_groups_type_key(snapshot->nodes[h].type_id) == groups[b].type;
        groups[b].nodes = open ? groups[b].nodes : 0;
    }
}

static void write_amount(json_object *object, const char *key, struct sx_profile_quantiles amount)
{
    json_object *out = sx_json_set_object(object, key);

    sx_json_set_number(out, "p50", amount.p50);
    sx_json_set_number(out, "p90", amount.p90);
}

static void write_option(json_object *out, const struct sx_candidate *option, double chance)
{
    sx_json_set_string(out, "type", option->group->label);
    sx_json_set_bool(out, "allowed", option->allowed);
    sx_json_set_number(out, "runs", option->estimate.runs);
    write_amount(out, "runtime_s", option->estimate.time);
    write_amount(out, "mem_bytes", option->estimate.memory);
    sx_json_set_number(out, "cost", option->cost);
    sx_json_set_number(out, "wait_s", option->wait_s);
    sx_json_set_bool(out, "in_time", option->in_time);
    sx_json_set_number(out, "chance_best", chance);
}

static void write_choice(json_object *answer, const char *key, const struct sx_ranking *ranking,
                         const struct sx_candidate *option)
{
    if (!option) {
        sx_json_set_string(answer, key, NULL);
        return;
    }

    json_object *out = sx_json_set_object(answer, key);

    sx_json_set_string(out, "type", option->group->label);
    sx_json_set_number(out, "nodes", sx_node_group_nodes_for(option->group, ranking->request));
}

static void write_ruling(json_object *answer, const struct sx_ranking *ranking)
{
    static const char *const evidence[] = {"none", "similar", "exact"};
    struct sx_suggestion suggestion = sx_suggestion_make(ranking, true);
    double chances[SX_MAX_NODE_GROUPS];
    char options[SX_MAX_ADVICE_TEXT];

    sx_json_set_string(answer, "class", sx_job_class_names[ranking->profile->class]);
    sx_json_set_string(answer, "aim", ranking->aim == SX_AIM_SOONEST ? "soonest" : "cheapest");
    sx_json_set_number(answer, "runs", ranking->profile->runs);
    sx_json_set_string(answer, "evidence", evidence[ranking->evidence]);
    sx_json_set_number(answer, "input_bytes", ranking->profile->input_bytes);
    write_choice(answer, "best", ranking, ranking->best_is_usable ? ranking->best : NULL);
    write_choice(answer, "next", ranking,
                 ranking->best_is_usable ? sx_ranking_explore(ranking, NULL, NULL) : NULL);
    sx_suggestion_format(&suggestion, options);
    sx_json_set_string(answer, "ask_for", *options ? options : NULL);
    sx_ranking_chances(ranking, chances);

    json_object *types = sx_json_set_array(answer, "types");

    for (int i = 0; i < ranking->count; i++)
        write_option(sx_json_push_object(types), &ranking->candidates[i], chances[i]);
}

static int advise(struct sx_rpc *rpc, struct subject *subject)
{
    struct sx_daemon *daemon = rpc->daemon;
    const struct sx_node_groups *all = sx_advice_groups(daemon, &rpc->err);
    struct sx_kind_profile profile = {0};
    struct sx_node_groups groups;
    struct sx_ranking ranking;

    if (!all)
        return -1;
    if (all->count == 0)
        return sx_fail(
            &rpc->err, EAGAIN,
            "slurmctld has not told sextantd of its nodes yet; is Sextant's sched plugin loaded?");
    groups = *all;
    close_berths(groups.items, groups.count, subject->queued, &daemon->engine->snapshot);

    int rc = compile(&profile, subject, rpc, &groups);

    /* A script of unknown input is answered for one like its latest, and the answer says so. */
    if (!subject->id && isnan(subject->wish.input_bytes))
        subject->wish.input_bytes = profile.input_bytes;
    if (rc == 0) {
        sx_ranking_make(&ranking, &profile, groups.items, groups.count, &subject->wish,
                        daemon->config.aim);
        write_ruling(rpc->answer, &ranking);
    }
    free(profile.estimates);
    return rc;
}

int sx_handle_advise(struct sx_rpc *rpc)
{
    struct subject subject = {0};
    int rc = find_subject(&subject, rpc) < 0 ? -1 : advise(rpc, &subject);

    json_object_put(subject.request);
    return rc;
}
