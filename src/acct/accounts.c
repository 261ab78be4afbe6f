#include "acct/accounts.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "acct/values.h"
#include "common/array.h"

/* What a job's steps add up to. */
struct steps {
    double total_cpu, used_cpu;
    float gpu_seconds, longest_parallel;
    int orphan_line; /* of its first step, until the job's own row comes */
    bool owned;      /* see has_owner() */
};

struct sx_folding {
    struct sx_names keys; /* cluster and id, numbered like the jobs */
    struct steps *steps;
    int count, last;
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
                           .read = NAN,
                           .written = NAN};
}

/* Unknown only if both are. */
static double sum(double a, double b)
{
    return isnan(a) ? b : isnan(b) ? a : a + b;
}

static double either(double first, double second)
{
    return isnan(first) ? second : first;
}

static double if_positive(double value)
{
    return value > 0 ? value : NAN;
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

static void forget_steps(struct sx_account *job, struct steps *steps)
{
    job->memory_peak = job->io_bytes = job->gpu_use = job->evenness = NAN;
    job->peak_is_floor = false;
    *steps = (struct steps){NAN, NAN, NAN};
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
        forget_steps(&accounts->jobs[number], &folding->steps[number]);
        folding->steps[number].orphan_line = (int)SX_MAX(row->line, 1);
    }
    return number < 0 ? sx_fail_memory(err) : (folding->last = number);
}

static double memory_asked(const struct sx_row *row)
{
    double cpus = row->cpus > 0 ? row->cpus : row->asked_cpus;

    if (isnan(row->memory))
        return if_positive(either(row->asked_memory, row->given_memory));
    if (row->memory_flagged && row->asked_memory > 0)
        return row->asked_memory;
    return if_positive(row->memory * (row->memory_per == 'c'   ? cpus
                                      : row->memory_per == 'n' ? row->node_count
                                                               : 1));
}

static int take_job(struct sx_accounts *accounts, int number, const struct sx_row *row)
{
    static const struct sx_account nobody;
    struct sx_account *job = &accounts->jobs[number];
    const struct sx_account *before = number > 0 ? job - 1 : &nobody;
    struct steps *steps = &accounts->folding->steps[number];

    if (!steps->orphan_line)
        forget_steps(job, steps); /* a requeued job's last attempt stands */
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
    job->elapsed = either(row->elapsed, row->end >= row->start ? row->end - row->start : NAN);
    job->limit = if_positive(row->limit);
    job->cpu_seconds = if_positive(either(row->total_cpu, row->user_cpu + row->system_cpu));
    job->memory_asked = memory_asked(row);
    job->cpus = (float)row->cpus;
    job->node_count = (float)row->node_count;
    job->gpus = (float)row->gpus;
    job->commented = row->admin_comment && *row->admin_comment;
    job->context = accounts->adding_context;

    const char *nodes = row->nodes && strcmp(row->nodes, "None assigned") != 0 ? row->nodes : NULL;

    return keep(accounts, row->cluster, before->cluster, &job->cluster) &&
                   keep(accounts, row->name, before->name, &job->name) &&
                   keep(accounts, row->user, before->user, &job->user) &&
                   keep(accounts, row->account, before->account, &job->account) &&
                   keep(accounts, row->partition, before->partition, &job->partition) &&
                   keep(accounts, nodes, before->nodes, &job->nodes)
               ? 0
               : -1;
}

static void take_usage(struct sx_account *job, struct steps *steps, const struct sx_row *row)
{
    bool counted = !isnan(row->tasks) || row->lone_task || row->cpus == 1 || job->cpus == 1;
    double tasks = row->tasks > 0 ? row->tasks : 1;
    double memory = row->used_memory > 0 ? row->used_memory : row->max_rss * tasks;

    job->memory_peak = fmax(job->memory_peak, if_positive(memory));
    job->peak_is_floor |= !counted && row->max_rss > 0 && !(row->used_memory > 0);
    job->io_bytes = sum(job->io_bytes, sum(either(row->read, row->max_read * tasks),
                                           either(row->written, row->max_write * tasks)));
    steps->used_cpu = sum(steps->used_cpu, row->used_cpu);
    steps->gpu_seconds = (float)sum(steps->gpu_seconds, row->used_gpu / 100 * row->elapsed);
    if (row->step)
        steps->total_cpu =
            sum(steps->total_cpu, either(row->total_cpu, row->user_cpu + row->system_cpu));
    if (row->tasks > 1 && !row->lone_task && row->most_cpu > 0 && row->used_cpu > 0 &&
        row->most_cpu > steps->longest_parallel) {
        steps->longest_parallel = (float)row->most_cpu;
        job->evenness = (float)fmin(row->used_cpu / tasks / row->most_cpu, 1);
    }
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

    struct steps *steps = &accounts->folding->steps[number];
    struct sx_row own = *row;

    own.step = row->step || (!strpbrk(row->id, "_+") && step_in_disguise(row, steps));
    if (!own.step && take_job(accounts, number, row) < 0)
        return sx_fail_memory(err);
    take_usage(&accounts->jobs[number], steps, &own);
    return 0;
}

long sx_accounts_finish(struct sx_accounts *accounts)
{
    struct sx_folding *folding = accounts->folding;
    long orphan = 0;

    for (int i = folding ? folding->settled : 0; folding && i < accounts->count; i++) {
        struct sx_account *job = &accounts->jobs[i];
        const struct steps *steps = &folding->steps[i];

        if (steps->orphan_line) {
            orphan = orphan ? orphan : steps->orphan_line;
            *job = (struct sx_account){job->id, .task = -1, .context = true};
            continue;
        }
        job->cpu_seconds =
            either(job->cpu_seconds, either(if_positive(steps->total_cpu), steps->used_cpu));
        if (job->gpus > 0 && job->elapsed > 0 && !isnan(steps->gpu_seconds))
            job->gpu_use = (float)fmin(steps->gpu_seconds / job->elapsed, job->gpus);
    }
    if (folding)
        folding->settled = accounts->count;
    return orphan;
}

void sx_accounts_clear(struct sx_accounts *accounts)
{
    if (accounts->folding) {
        sx_names_clear(&accounts->folding->keys);
        free(accounts->folding->steps);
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
