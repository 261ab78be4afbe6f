#include <math.h>
#include <stdlib.h>

#include "common/array.h"
#include "counsel/words.h"
#include "sextantd/advice.h"
#include "sextantd/advice_dossier.h"
#include "sextantd/inputs.h"
#include "sextantd/inquiry.h"

/* The job that a user asks about. */
struct subject {
    int64_t id;
    struct sx_dossier_key key;
    int64_t family;
    struct sx_wish wish;
    const struct sx_job *queued; /* or NULL */
    json_object *request;        /* that the wish points into, or NULL */
};

#define F(member) SX_FIELD_AS(struct subject, key.member, #member)
static const struct sx_field subject_fields[] = {
    F(uid),
    F(kind),
    F(variant),
    SX_FIELD(struct subject, id),
    SX_FIELD(struct subject, family),
    SX_FIELD_AS(struct subject, wish.cpus, "job_cpus"),
    SX_FIELD_AS(struct subject, wish.nodes, "job_nodes"),
    {0},
};

static void take_queued(struct subject *subject, struct sx_daemon *daemon,
                        const struct sx_stage *stage)
{
    const struct sx_job *job = stage->jobs[0];
    const struct sx_sizes *sizes = sx_inputs_find(daemon, job->uid, job->traits.inputs);
    struct sx_wish *wish = &subject->wish;

    subject->key = (struct sx_dossier_key){job->uid, job->traits.kind, job->traits.variant};
    subject->family = job->traits.family;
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
        wish->size = fmax(wish->size, sizes->items[i].bytes);
}

/* Without the job's own request, no option can be named that is sure to suit it. */
static void take_request(struct subject *subject, const struct sx_daemon *daemon)
{
    struct sx_wish *wish = &subject->wish;
    double limit = wish->limit;

    subject->request = sx_requests_find(sx_advice_requests(daemon), subject->key, subject->id);
    wish->partial = !subject->request;
    if (subject->request)
        sx_record_read(sx_wish_fields, wish, subject->request);
    wish->limit = subject->queued ? limit : wish->limit; /* it may have been changed since */
    wish->burst = 0;
}

/* Returns 1 if the caller may know of it, 0 if not, or -1. */
static int look_up(struct subject *subject, struct sx_call *call)
{
    struct sx_daemon *daemon = call->daemon;
    struct sx_query query = {
        "SELECT uid, kind, family, variant, cpus AS job_cpus, nodes AS job_nodes FROM runs "
        "WHERE id = :id ORDER BY end DESC LIMIT 1",
        subject_fields, subject};
    int stage = sx_pipelines_stage(&daemon->pipelines, subject->id), found = 1;

    if (stage >= 0)
        take_queued(subject, daemon, &daemon->pipelines.stages[stage]);
    else
        found =
            sx_store_each(daemon->store, query, subject_fields, subject, NULL, NULL, &call->err);
    return found <= 0 ? found : call->admin || subject->key.uid == call->uid;
}

static int find_subject(struct subject *subject, struct sx_call *call)
{
    struct sx_inquiry inquiry;

    sx_record_read(subject_fields, subject, call->request);
    sx_record_read(sx_wish_fields, &subject->wish, sx_json_get(call->request, "wish"));
    subject->key.uid = call->uid;
    if (!(subject->id = json_object_get_int64(sx_json_get(call->request, "job"))))
        return 0;

    struct sx_wish asked = subject->wish;

    /* These wait for a job that has just been submitted. */
    sx_advice_await_requests(call);

    int rc = sx_inquiry_open(&inquiry, call);

    sx_inquiry_clear(&inquiry);
    if (rc == 0 && (rc = look_up(subject, call)) == 0)
        return sx_fail(&call->err, ENOENT, "you have no job %lld that Sextant knows of",
                       (long long)subject->id);
    if (rc < 0)
        return -1;
    take_request(subject, call->daemon);
    subject->wish.size = isnan(asked.size) ? subject->wish.size : asked.size;
    subject->wish.deadline = isnan(asked.deadline) ? subject->wish.deadline : asked.deadline;
    return 0;
}

/* In the order in which the plugin looks. */
static int compile(struct sx_dossier *dossier, const struct subject *subject, struct sx_call *call,
                   const struct sx_berths *berths)
{
    const struct sx_dossier_key keys[] = {
        subject->key, {subject->key.uid, subject->key.kind}, {subject->key.uid, subject->family}};
    int rc = 0;

    for (int i = 0; rc == 0 && sx_dossier_is_empty(dossier) && i < SX_COUNT(keys); i++)
        rc = sx_dossier_compile(dossier, keys[i], subject->wish.size, call->daemon, berths,
                                &call->err);
    return rc;
}

/* Slurm has already worked out which nodes a queued job may use. */
static void close_berths(struct sx_berth *berths, int count, const struct sx_job *job,
                         const struct sx_snapshot *snapshot)
{
    for (int b = 0; job && job->steerable && b < count; b++) {
        bool open = false;

        for (int h = 0; !open && h < snapshot->host_count; h++)
            open = snapshot->access.text[job->access][h] != SX_ACCESS_NEVER &&
                   sx_berths_type_key(snapshot->hosts[h].type) == berths[b].type;
        berths[b].nodes = open ? berths[b].nodes : 0;
    }
}

static void write_amount(json_object *object, const char *key, struct sx_amount amount)
{
    json_object *out = sx_json_set_object(object, key);

    sx_json_set_number(out, "p50", amount.p50);
    sx_json_set_number(out, "p90", amount.p90);
}

static void write_option(json_object *out, const struct sx_option *option, double chance)
{
    sx_json_set_string(out, "type", option->berth->label);
    sx_json_set_bool(out, "allowed", option->allowed);
    sx_json_set_number(out, "runs", option->showing.runs);
    write_amount(out, "runtime_s", option->showing.time);
    write_amount(out, "mem_bytes", option->showing.memory);
    sx_json_set_number(out, "cost", option->cost);
    sx_json_set_number(out, "wait_s", option->wait);
    sx_json_set_bool(out, "in_time", option->in_time);
    sx_json_set_number(out, "chance_best", chance);
}

static void write_choice(json_object *answer, const char *key, const struct sx_ruling *ruling,
                         const struct sx_option *option)
{
    if (!option) {
        sx_json_set_string(answer, key, NULL);
        return;
    }

    json_object *out = sx_json_set_object(answer, key);

    sx_json_set_string(out, "type", option->berth->label);
    sx_json_set_number(out, "nodes", sx_berth_nodes_for(option->berth, ruling->wish));
}

static void write_ruling(json_object *answer, const struct sx_ruling *ruling)
{
    static const char *const evidence[] = {"none", "similar", "exact"};
    struct sx_asking asking = sx_asking_make(ruling, true);
    double chances[SX_MOST_BERTHS];
    char options[SX_ADVICE_TEXT];

    sx_json_set_string(answer, "class", sx_bound_names[ruling->dossier->class]);
    sx_json_set_string(answer, "aim", ruling->aim == SX_AIM_SOONEST ? "soonest" : "cheapest");
    sx_json_set_number(answer, "runs", ruling->dossier->runs);
    sx_json_set_string(answer, "evidence", evidence[ruling->evidence]);
    sx_json_set_number(answer, "input_bytes", ruling->dossier->size);
    write_choice(answer, "best", ruling, ruling->sure ? ruling->best : NULL);
    write_choice(answer, "next", ruling, ruling->sure ? sx_ruling_trial(ruling, NULL, NULL) : NULL);
    sx_words_options(&asking, options);
    sx_json_set_string(answer, "ask_for", *options ? options : NULL);
    sx_ruling_chances(ruling, chances);

    json_object *types = sx_json_set_array(answer, "types");

    for (int i = 0; i < ruling->count; i++)
        write_option(sx_json_push_object(types), &ruling->options[i], chances[i]);
}

static int advise(struct sx_call *call, struct subject *subject)
{
    struct sx_daemon *daemon = call->daemon;
    const struct sx_berths *all = sx_advice_berths(daemon, &call->err);
    struct sx_dossier dossier = {0};
    struct sx_berths berths;
    struct sx_ruling ruling;

    if (!all)
        return -1;
    if (all->count == 0)
        return sx_fail(
            &call->err, EAGAIN,
            "slurmctld has not told sextantd of its nodes yet; is Sextant's sched plugin loaded?");
    berths = *all;
    close_berths(berths.items, berths.count, subject->queued, &daemon->snapshot);

    int rc = compile(&dossier, subject, call, &berths);

    /* A script of unknown input is answered for one like its latest, and the answer says so. */
    if (!subject->id && isnan(subject->wish.size))
        subject->wish.size = dossier.size;
    if (rc == 0) {
        sx_ruling_make(&ruling, &dossier, berths.items, berths.count, &subject->wish,
                       daemon->config.aim);
        write_ruling(call->answer, &ruling);
    }
    free(dossier.showings);
    return rc;
}

int sx_handle_advise(struct sx_call *call)
{
    struct subject subject = {0};
    int rc = find_subject(&subject, call) < 0 ? -1 : advise(call, &subject);

    json_object_put(subject.request);
    return rc;
}
