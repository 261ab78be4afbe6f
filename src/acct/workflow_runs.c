#include "acct/workflow_runs.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "common/array.h"
#include "common/hash.h"
#include "job/grouping.h"

enum {
    MIN_LOOP_JOBS = 3
};

struct run_member {
    uint64_t family; /* what the jobs of a run have in common, as may those of other runs */
    const struct sx_acct_job *job, *first_of_run, *first_of_step;
};

static int by_id(const struct sx_acct_job *a, const struct sx_acct_job *b)
{
    if (a->base_id != b->base_id)
        return a->base_id < b->base_id ? -1 : 1;
    return a->task != b->task ? a->task - b->task : (a > b) - (a < b);
}

static int by_family(const void *left, const void *right)
{
    const struct run_member *a = left, *b = right;

    return a->family != b->family ? (a->family < b->family ? -1 : 1) : by_id(a->job, b->job);
}

static int by_step_name(const void *left, const void *right)
{
    const struct run_member *a = left, *b = right;
    int order = a->job->step && b->job->step ? strcmp(a->job->step, b->job->step) : 0;

    return order ? order : by_id(a->job, b->job);
}

static int by_run_and_step(const void *left, const void *right)
{
    const struct run_member *a = left, *b = right;

    if (a->first_of_run != b->first_of_run)
        return by_id(a->first_of_run, b->first_of_run);
    return a->first_of_step != b->first_of_step ? by_id(a->first_of_step, b->first_of_step)
                                                : by_id(a->job, b->job);
}

/* 0 for a job that cannot be of a run or a loop. */
static uint64_t family_of(const struct sx_acct_job *job)
{
    uint64_t owner = sx_hash_text(sx_hash_text(SX_HASH_START, job->user), job->cluster);

    if (job->step)
        return sx_hash_number(sx_hash_number(owner, job->engine), job->run) | 1;
    if (!job->name || job->task >= 0 || isnan(job->submit) || strpbrk(job->id, "[+"))
        return 0;
    return (job->name_hash ? sx_hash_number(owner, job->name_hash)
                           : sx_hash_text(owner, job->name)) |
           1;
}

/* The number of members from the first on that are of its run. Where times are missing, nothing
 * parts one run from the next. */
static int run_length(const struct run_member *members, int count)
{
    const struct sx_acct_job *first = members[0].job;
    double until = -INFINITY;
    int length = 0;

    for (; length < count && members[length].family == members[0].family; length++) {
        const struct sx_acct_job *job = members[length].job;

        if (length > 0 && fmin(job->submit, job->start) > until)
            break;
        if (!first->step)
            until = job->submit + SX_MAX_LOOP_GAP_S;
        else
            until = first->run_has_id || isnan(job->end)
                        ? INFINITY
                        : fmax(until, job->end + SX_MAX_RUN_PAUSE_S);
    }
    return length;
}

/* Keeps the members that are of a run or a loop, and returns their number. */
static int assign_runs(struct run_member *members, int count)
{
    int kept = 0;

    sx_array_sort(members, count, sizeof(*members), by_family);
    for (int i = 0, length; i < count; i += length) {
        const struct sx_acct_job *first = members[i].job, *first_of_step = NULL;

        length = run_length(members + i, count - i);
        if (!first->step && length < MIN_LOOP_JOBS)
            continue;
        sx_array_sort(members + i, length, sizeof(*members), by_step_name);
        for (int m = i; m < i + length; m++) {
            const struct sx_acct_job *job = members[m].job;

            first_of_step = first_of_step && first_of_step->step == job->step ? first_of_step : job;
            members[kept++] = (struct run_member){
                .job = job, .first_of_run = first, .first_of_step = first_of_step};
        }
    }
    sx_array_sort(members, kept, sizeof(*members), by_run_and_step);
    return kept;
}

int sx_acct_runs_find(struct sx_acct_runs *runs, const struct sx_acct_jobs *jobs)
{
    struct run_member *members = SX_NEW(members, jobs->count);
    struct sx_acct_run_step *step = NULL;
    int count = 0, rc = -1;

    *runs =
        (struct sx_acct_runs){.jobs = sx_array_create(jobs->count, sizeof(struct sx_acct_job *))};
    if (!members || !runs->jobs)
        goto done;
    for (const struct sx_acct_job *job = jobs->items; job < jobs->items + jobs->count; job++) {
        members[count] = (struct run_member){.family = family_of(job), .job = job};
        count += members[count].family != 0;
    }
    count = assign_runs(members, count);
    for (int i = 0; i < count; i++) {
        const struct sx_acct_job *job = runs->jobs[i] = members[i].job;

        if (!step || job == members[i].first_of_step) {
            if (!(step = SX_PUSH(runs->steps, runs->step_count)))
                goto done;
            *step = (struct sx_acct_run_step){.name = job->step ? job->step : job->name,
                                              .first = members[i].first_of_run,
                                              .jobs = runs->jobs + i};
        }
        step->count++;
    }
    rc = 0;
done:
    free(members);
    return rc;
}

void sx_acct_runs_clear(struct sx_acct_runs *runs)
{
    free(runs->steps);
    free(runs->jobs);
    *runs = (struct sx_acct_runs){0};
}

bool sx_acct_run_step_is_asked(const struct sx_acct_run_step *step)
{
    for (int i = 0; i < step->count; i++)
        if (!step->jobs[i]->comparison_only)
            return true;
    return false;
}

int sx_acct_runs_ask_whole(struct sx_acct_jobs *jobs)
{
    struct sx_acct_runs runs;
    int rc = sx_acct_runs_find(&runs, jobs);

    for (int first = 0, end = 0; rc == 0 && first < runs.step_count; first = end) {
        bool asked = false;

        for (; end < runs.step_count && runs.steps[end].first == runs.steps[first].first; end++)
            asked |= sx_acct_run_step_is_asked(&runs.steps[end]);
        for (int s = first; asked && s < end; s++)
            for (int i = 0; i < runs.steps[s].count; i++)
                jobs->items[runs.steps[s].jobs[i] - jobs->items].comparison_only = false;
    }
    sx_acct_runs_clear(&runs);
    return rc;
}
