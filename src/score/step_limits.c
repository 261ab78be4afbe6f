#include "score/step_limits.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "advice/limit.h"
#include "common/array.h"
#include "score/sizing.h"

/* What a step's jobs have shown. */
struct step_record {
    struct sx_sizing_needs needs;
    struct sx_acct_job largest; /* one of them, with the largest request that any made */
    bool timed_out, ran_out_of_memory;
    bool cut_short;   /* one has not ended, or failed at work: it may need more than it shows */
    bool unlike_cpus; /* they asked for different numbers */
    bool parallel;    /* one had several tasks or nodes, so that its figures are not one task's */
};

/* A job with no limit, or an unknown one, may have used any amount. */
static double or_endless(double limit)
{
    return isnan(limit) ? INFINITY : limit;
}

/* The larger of a limit and what a job that exceeded it calls for. */
static double raised(double limit, double needed)
{
    return isinf(limit) ? needed : fmax(limit, needed);
}

static void add_job(struct step_record *record, const struct sx_acct_job *job)
{
    struct sx_acct_job *largest = &record->largest;
    double time_s = fmax(largest->request.time_limit_s, or_endless(job->request.time_limit_s));
    double asked = fmax(largest->request.memory_bytes, or_endless(job->request.memory_bytes));
    float memory = fmaxf(largest->alloc_memory_bytes, (float)or_endless(job->alloc_memory_bytes));
    uint16_t signal_lead_s = SX_MAX(largest->signal_lead_s, job->signal_lead_s);

    record->unlike_cpus |= record->needs.jobs > 0 && fabsf(job->cpus - largest->cpus) > 0;
    if (record->needs.jobs == 0 || job->cpus > largest->cpus ||
        (job->cpus == largest->cpus && sx_sizing_ran_to_end(job)))
        *largest = *job;
    largest->request.time_limit_s = time_s;
    largest->request.memory_bytes = asked;
    largest->alloc_memory_bytes = memory;
    largest->signal_lead_s = signal_lead_s;
    sx_sizing_needs_add(&record->needs, job);
    record->timed_out |= job->outcome == SX_OUTCOME_TIMED_OUT;
    record->ran_out_of_memory |= job->ran_out_of_memory;
    record->cut_short |= !sx_sizing_ran_to_end(job) &&
                         (job->outcome == SX_OUTCOME_UNFINISHED || job->ran_out_of_memory ||
                          !(job->elapsed_s < SX_ACCT_MIN_SAMPLED_S));
    record->parallel |= job->node_count > 1 || job->step_tasks > 1 || job->several_tasks;
}

/* A limit is lowered where a job's score would say so, and raised where a job has hit it. */
static void set_limits(struct sx_step_limits *limits, struct step_record *record)
{
    struct sx_acct_job *job = &record->largest;
    struct sx_sizing_needs *needs = &record->needs;
    double time_s = job->request.time_limit_s, memory = job->request.memory_bytes;

    needs->time_unknown |= needs->ended == 0 || record->cut_short;
    needs->memory_unknown |= needs->ended == 0;
    needs->cpus_unknown |= needs->time_unknown || record->parallel || record->unlike_cpus ||
                           (isinf(memory) && needs->memory_unknown);
    needs->gpus_unknown = true;

    struct sx_sizing lower = sx_sizing_lower(job, needs);

    if (needs->seconds > 0 &&
        (record->timed_out || (needs->time_unknown && needs->seconds > time_s)))
        time_s = raised(time_s, sx_limit_time_rounded(sx_limit_time(needs->seconds)));
    else if (!isnan(fmax(lower.time, lower.longer_time)))
        time_s = sx_limit_time_rounded(fmax(lower.time, lower.longer_time));
    if (needs->memory > memory || (record->ran_out_of_memory && !needs->memory_unknown))
        memory = raised(memory, sx_limit_memory_rounded(sx_limit_memory(needs->memory)));
    else if (!isnan(lower.memory))
        memory = sx_limit_memory_rounded(lower.memory);
    limits->jobs = needs->jobs;
    limits->time_s = isinf(time_s) ? NAN : time_s;
    limits->memory_bytes = record->parallel || isinf(memory) ? NAN : memory;
    limits->cpus = isnan(job->request.cpus) ? job->cpus : job->request.cpus;
    if (record->parallel || record->unlike_cpus || !(limits->cpus > 0))
        limits->cpus = NAN;
    else if (!isnan(lower.cpus))
        limits->cpus = lower.cpus;
    limits->memory_per_cpu = job->request.memory_per == SX_MEMORY_PER_CPU;
}

static int by_step(const void *left, const void *right)
{
    const struct sx_acct_job *a = *(const struct sx_acct_job *const *)left,
                             *b = *(const struct sx_acct_job *const *)right;

    if (a->step != b->step)
        return strcmp(a->step, b->step);
    return a->engine != b->engine ? a->engine - b->engine : (a > b) - (a < b);
}

struct sx_step_limits *sx_step_limits_find(const struct sx_acct_jobs *jobs, int *count)
{
    const struct sx_acct_job **sorted = sx_array_create(jobs->count, sizeof(struct sx_acct_job *));
    int total = 0;

    *count = 0;
    /* A job that was cancelled in the queue shows nothing. */
    for (const struct sx_acct_job *job = jobs->items; sorted && job < jobs->items + jobs->count;
         job++)
        if (job->step && !(job->outcome == SX_OUTCOME_CANCELLED && job->elapsed_s == 0))
            sorted[total++] = job;
    sx_array_sort(sorted, total, sizeof(struct sx_acct_job *), by_step);

    struct sx_step_limits *list = sorted ? SX_NEW(list, total) : NULL;

    for (int first = 0, end = 0; list && first < total; first = end) {
        struct step_record record = {0};
        bool asked = false;

        for (; end < total && sorted[end]->step == sorted[first]->step &&
               sorted[end]->engine == sorted[first]->engine;
             end++) {
            add_job(&record, sorted[end]);
            asked |= !sorted[end]->comparison_only;
        }
        if (!asked)
            continue;
        list[*count] =
            (struct sx_step_limits){.name = sorted[first]->step, .engine = sorted[first]->engine};
        set_limits(&list[(*count)++], &record);
    }
    free(sorted);
    return list;
}
