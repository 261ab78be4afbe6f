#include "acct/accounts.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "acct/steps.h"
#include "acct/submitline.h"
#include "acct/values.h"
#include "common/array.h"

#define IMPOSSIBLE_CPU_USE 1.5
#define CLOCK_SLACK 2.0 /* seconds that Elapsed can be short by */

/* A job whose rows are being read. */
struct steps {
    struct sx_steps sums;
    int first_span;  /* those before it belong to an earlier record of its id */
    int orphan_line; /* of its first step, until the job's own row comes */
    bool owned;      /* see has_owner() */
};

struct sx_folding {
    struct sx_names keys; /* cluster and id, numbered like the jobs */
    struct steps *steps;
    struct sx_step_span *spans;
    int count, last, span_count;
    int settled; /* jobs before this one stay as they are */
};

struct sx_row sx_row_blank(long line)
{
    return (struct sx_row){.line = line,
                           .state = -1,
                           .raw_id = NAN,
                           .uid = NAN,
                           .start = NAN,
                           .end = NAN,
                           .elapsed = NAN,
                           .limit = NAN,
                           .suspended = NAN,
                           .held_cpu = NAN,
                           .cpus = NAN,
                           .asked_cpus = NAN,
                           .node_count = NAN,
                           .tasks = NAN,
                           .gpus = NAN,
                           .total_cpu = NAN,
                           .user_cpu = NAN,
                           .system_cpu = NAN,
                           .memory = NAN,
                           .asked_memory = NAN,
                           .given_memory = NAN,
                           .max_rss = NAN,
                           .max_read = NAN,
                           .max_write = NAN,
                           .used_cpu = NAN,
                           .most_cpu = NAN,
                           .used_memory = NAN,
                           .used_gpu = NAN,
                           .used_gpu_memory = NAN,
                           .read = NAN,
                           .written = NAN};
}

/* Rows often repeat their neighbour's text, which spares the look-up. */
static bool keep(struct sx_accounts *accounts, const char *text, const char *likely,
                 const char **out)
{
    *out = text && *text ? likely : NULL;
    if (!text || !*text || (likely && !strcmp(text, likely)))
        return true;

    int number = sx_names_add(&accounts->texts, text);

    *out = number < 0 ? NULL : accounts->texts.text[number];
    return number >= 0;
}

/* Whether the row has a user, a partition or a time limit, as steps' rows do not. */
static bool has_owner(const struct sx_row *row)
{
    return (row->user && *row->user) || (row->partition && *row->partition) || !isnan(row->limit);
}

static void forget_steps(struct sx_accounts *accounts, int number)
{
    struct steps *steps = &accounts->folding->steps[number];

    sx_steps_begin(&steps->sums, &accounts->jobs[number]);
    steps->first_span = accounts->folding->span_count;
}

/* The number of the row's job, which is added if new; or -1. */
static int find_job(struct sx_accounts *accounts, const struct sx_row *row, struct sx_error *err)
{
    struct sx_folding *folding = accounts->folding;
    const char *cluster = row->cluster ? row->cluster : "";
    char attempt[200];

    if (accounts->by_attempt) {
        snprintf(attempt, sizeof(attempt), "%.100s %.15g", cluster, row->start);
        cluster = attempt;
    }

    size_t prefix = SX_MIN(strlen(cluster), 200), length = strlen(row->id) + 1;
    char short_key[256],
        *key = prefix + length < sizeof(short_key) ? short_key : malloc(prefix + 1 + length);

    if (!key)
        return sx_fail_memory(err);
    memcpy(key, cluster, prefix); /* NOLINT(bugprone-not-null-terminated-result): the id ends it */
    key[prefix] = '\n';
    memcpy(key + prefix + 1, row->id, length);

    bool same = folding->keys.text && !strcmp(key, folding->keys.text[folding->last]);
    int number = same ? folding->last : sx_names_add(&folding->keys, key);

    if (key != short_key)
        free(key);
    if (number >= SX_MAX_ACCOUNTED_JOBS)
        return sx_fail(err, E2BIG, "more than the limit of %d jobs", SX_MAX_ACCOUNTED_JOBS);
    if (number == accounts->count) {
        if (!SX_PUSH(folding->steps, folding->count) || !SX_PUSH(accounts->jobs, accounts->count))
            return sx_fail_memory(err);
        accounts->jobs[number].id = folding->keys.text[number] + prefix + 1;
        forget_steps(accounts, number);
        folding->steps[number].orphan_line = (int)SX_MAX(row->line, 1);
    }
    return number < 0 ? sx_fail_memory(err) : (folding->last = number);
}

static double memory_asked(const struct sx_row *row)
{
    double cpus = row->cpus > 0 ? row->cpus : row->asked_cpus;

    if (isnan(row->memory))
        return sx_if_positive(sx_either(row->asked_memory, row->given_memory));
    if (row->memory_flagged && row->asked_memory > 0)
        return row->asked_memory;
    return sx_if_positive(row->memory * (row->memory_per == 'c'   ? cpus
                                         : row->memory_per == 'n' ? row->node_count
                                                                  : 1));
}

static double elapsed_of(const struct sx_row *row)
{
    double between = row->end - row->start - fmax(row->suspended, 0);

    return sx_either(row->elapsed,
                     between >= 0 ? between : row->held_cpu / sx_if_positive(row->cpus));
}

/* A requeued job's last attempt stands. Dumps that overlap repeat a record, which loses nothing. */
static void replace_record(struct sx_accounts *accounts, int number, const struct sx_row *row)
{
    const struct sx_account *job = &accounts->jobs[number];

    if (job->outcome != SX_UNFINISHED && job->elapsed > 0 &&
        (job->elapsed != elapsed_of(row) || fabs(job->start - row->start) > 0)) {
        accounts->earlier_records++;
        accounts->earlier_cpu_hours += job->elapsed * fmax(job->cpus, 0) / 3600;
    }
    forget_steps(accounts, number);
}

static int take_job(struct sx_accounts *accounts, int number, const struct sx_row *row)
{
    static const struct sx_account nobody;
    struct sx_account *job = &accounts->jobs[number];
    const struct sx_account *before = number > 0 ? job - 1 : &nobody;
    struct steps *steps = &accounts->folding->steps[number];

    if (!steps->orphan_line)
        replace_record(accounts, number, row);
    steps->orphan_line = 0;
    steps->owned = has_owner(row);
    sx_id_parse(job->id, &job->number, &job->task, &job->tasks);
    job->state = row->state < 0 ? NULL : sx_state_name(row->state);
    job->outcome = row->state >= 0 ? sx_state_outcome(row->state)
                   : row->unended  ? SX_UNFINISHED
                                   : SX_NOT_ITS_FAULT;
    job->raw_id = row->raw_id;
    job->uid = row->uid;
    job->start = row->start;
    job->end = row->end;
    job->elapsed = elapsed_of(row);
    job->limit = sx_if_positive(row->limit);
    job->cpu_seconds = sx_if_positive(sx_either(row->total_cpu, row->user_cpu + row->system_cpu));
    job->memory_asked = memory_asked(row);
    job->memory_held = (float)sx_either(sx_if_positive(row->given_memory), job->memory_asked);
    job->cpus = (float)sx_either(row->cpus, round(row->held_cpu / sx_if_positive(job->elapsed)));
    job->asked_cpus = (float)sx_if_positive(row->asked_cpus);
    job->node_count = (float)row->node_count;
    job->gpus = (float)row->gpus;
    job->on_mig = row->on_mig;
    job->form = (struct sx_request_form){row->memory_per};
    if (row->submit_line)
        sx_submitline_read(row->submit_line, &job->form);
    job->commented = row->admin_comment && *row->admin_comment;
    job->context = accounts->adding_context;

    const char *nodes = row->nodes && strcmp(row->nodes, "None assigned") != 0 ? row->nodes : NULL;

    return keep(accounts, row->cluster, before->cluster, &job->cluster) &&
                   keep(accounts, row->name, before->name, &job->name) &&
                   keep(accounts, row->user, before->user, &job->user) &&
                   keep(accounts, row->account, before->account, &job->account) &&
                   keep(accounts, row->partition, before->partition, &job->partition) &&
                   keep(accounts, row->gpu_type, before->gpu_type, &job->gpu_type) &&
                   keep(accounts, nodes, before->nodes, &job->nodes)
               ? 0
               : -1;
}

/* A spreadsheet takes the step 123.0 for a number, and saves it as 123. */
static bool step_in_disguise(const struct sx_row *row, const struct steps *steps)
{
    return !steps->orphan_line && !has_owner(row) &&
           (steps->owned || row->tasks > 0 || row->max_rss >= 0);
}

int sx_accounts_add(struct sx_accounts *accounts, const struct sx_row *row, struct sx_error *err)
{
    if (!accounts->folding && !(accounts->folding = calloc(1, sizeof(*accounts->folding))))
        return sx_fail_memory(err);

    int number = find_job(accounts, row, err);

    if (number < accounts->folding->settled)
        return number < 0 ? -1 : 0;

    struct sx_folding *folding = accounts->folding;
    struct steps *steps = &folding->steps[number];
    struct sx_step_span span = {.job = number, .order = folding->span_count};
    struct sx_row own = *row;

    own.step = row->step || (!strpbrk(row->id, "_+") && step_in_disguise(row, steps));
    if (!own.step && take_job(accounts, number, row) < 0)
        return sx_fail_memory(err);
    if (!sx_steps_add(&steps->sums, &accounts->jobs[number], &own, &span))
        return 0;
    if (!SX_PUSH(folding->spans, folding->span_count))
        return sx_fail_memory(err);
    folding->spans[span.order] = span;
    return 0;
}

static int by_job(const void *left, const void *right)
{
    const struct sx_step_span *a = left, *b = right;

    return a->job != b->job ? a->job - b->job : a->order - b->order;
}

long sx_accounts_finish(struct sx_accounts *accounts)
{
    struct sx_folding *folding = accounts->folding;
    long orphan = 0;

    if (!folding)
        return 0;
    sx_array_sort(folding->spans, folding->span_count, sizeof(*folding->spans), by_job);
    for (int i = folding->settled, next = 0; i < accounts->count; i++) {
        struct sx_account *job = &accounts->jobs[i];
        const struct steps *steps = &folding->steps[i];
        int count = 0;

        for (; next < folding->span_count && folding->spans[next].job == i; next++)
            count += folding->spans[next].order >= steps->first_span;
        if (steps->orphan_line) {
            orphan = orphan ? orphan : steps->orphan_line;
            *job = (struct sx_account){job->id, .task = -1, .context = true};
        } else if (sx_steps_finish(&steps->sums, job, count ? folding->spans + next - count : NULL,
                                   count) < 0) {
            return -1;
        }
    }
    free(folding->spans);
    folding->spans = NULL;
    folding->span_count = 0;
    folding->settled = accounts->count;
    return orphan;
}

void sx_accounts_clear(struct sx_accounts *accounts)
{
    if (accounts->folding) {
        sx_names_clear(&accounts->folding->keys);
        free(accounts->folding->steps);
        free(accounts->folding->spans);
    }
    free(accounts->folding);
    free(accounts->jobs);
    sx_names_clear(&accounts->texts);
    *accounts = (struct sx_accounts){0};
}

static double ratio(const struct sx_account *job, double used, double asked)
{
    return job->outcome != SX_UNFINISHED && asked > 0 ? used / asked : NAN;
}

double sx_account_cpu_efficiency(const struct sx_account *job)
{
    return ratio(job, job->cpu_seconds, job->elapsed * job->cpus);
}

double sx_account_memory_efficiency(const struct sx_account *job)
{
    return ratio(job, job->memory_peak, job->memory_asked);
}

double sx_account_time_efficiency(const struct sx_account *job)
{
    return ratio(job, job->elapsed, job->limit);
}

bool sx_account_cpu_is_impossible(const struct sx_account *job)
{
    return job->cpu_seconds > IMPOSSIBLE_CPU_USE * job->cpus * (job->elapsed + CLOCK_SLACK);
}

double sx_account_memory_used(const struct sx_account *job)
{
    return fmax(job->memory_peak, job->node_peak_least);
}

double sx_account_node_memory(const struct sx_account *job)
{
    double held = job->memory_held / fmax(job->node_count, 1);

    if (job->ran_out_of_memory)
        return fmax(held, job->node_peak_least);
    /* The upper bound can be loose, and the job did run in what it held. */
    return job->node_peak_most > held ? fmax(held, job->node_peak_least) : job->node_peak_most;
}
