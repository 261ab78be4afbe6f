#include "replay/node_families.h"

#include <stdio.h>
#include <stdlib.h>

#include "common/array.h"
#include "common/hostlist.h"

/* A difference in speed counts only if it exceeds so many standard errors. */
#define STANDARD_ERRORS 2.0
#define DAMPING 0.5

enum {
    ITERATIONS = 40
};

/* The fit of log run time = the pipeline's mean + the family's log slowdown, by least squares. */
struct family_sums {
    double residuals;
    double
        information; /* its tasks, each weighted by the share of its pipeline that ran elsewhere */
    int tasks;       /* of the pipeline at hand */
};

static int by_time(const void *left, const void *right)
{
    const struct sx_cpu_use *a = left, *b = right;

    if (a->time != b->time)
        return a->time < b->time ? -1 : 1;
    return (a->cpus > b->cpus) - (a->cpus < b->cpus);
}

double sx_cpu_use_accumulate(struct sx_cpu_use *changes, int count)
{
    double sum = 0, most = 0;

    sx_array_sort(changes, count, sizeof(*changes), by_time);
    for (int i = 0; i < count; i++) {
        changes[i].cpus = sum += changes[i].cpus;
        most = fmax(most, sum);
    }
    return most;
}

static int name_families(struct sx_node_families *families, const struct sx_job_log *log)
{
    struct sx_strtab names = {0};
    int rc = sx_strtab_add(&names, "");

    for (int i = 0; rc >= 0 && i < log->count; i++) {
        const struct sx_logged_job *job = &log->jobs[i];
        char name[256];

        if (!job->node_list)
            continue;
        snprintf(name, sizeof(name), "%.100s %.*s", job->cluster ? job->cluster : "",
                 (int)sx_hostlist_prefix_length(job->node_list), job->node_list);
        rc = families->of_job[i] = sx_strtab_add(&names, name);
    }
    if (rc >= 0 && SX_NEW(families->items, names.count))
        families->count = names.count;
    sx_strtab_clear(&names);
    return families->items ? 0 : -1;
}

static bool add_change(struct sx_node_family *family, double time, double cpus)
{
    struct sx_cpu_use *change = SX_PUSH(family->use, family->use_count);

    if (change)
        *change = (struct sx_cpu_use){.time = time, .cpus = cpus};
    return change;
}

static int measure_use(struct sx_node_families *families, const struct sx_job_log *log)
{
    for (int i = 0; i < log->count; i++) {
        const struct sx_logged_job *job = &log->jobs[i];
        struct sx_node_family *family = &families->items[families->of_job[i]];
        double end = isnan(job->end) ? INFINITY : job->end, cpus = fmax(job->cpus, 1);

        if (job->node_list && job->start < end &&
            !(add_change(family, job->start, cpus) && add_change(family, end, -cpus)))
            return -1;
    }
    for (struct sx_node_family *family = families->items;
         family < families->items + families->count; family++)
        family->cpus = sx_cpu_use_accumulate(family->use, family->use_count);
    return 0;
}

/* The job's log run time on a node of no slowdown, or NaN if it says nothing of its node. */
static double log_work(const struct sx_node_families *families, const struct sx_job_log *jobs,
                       int job)
{
    if (jobs->jobs[job].state != SX_STATE_COMPLETED || !jobs->jobs[job].node_list)
        return NAN;
    return log(jobs->jobs[job].seconds) - families->items[families->of_job[job]].log_slowdown;
}

/* Adds a pipeline's residuals to the sums, and returns the sum of their squares. */
static double add_residuals(const struct sx_node_families *families, const struct sx_job_log *jobs,
                            const struct sx_logged_pipeline *pipeline, struct family_sums *sums,
                            double *degrees_of_freedom)
{
    const int *last = pipeline->jobs + pipeline->count;
    double total = 0, squares = 0;
    int count = 0;

    for (const int *job = pipeline->jobs; job < last; job++) {
        double work = log_work(families, jobs, *job);

        total += isnan(work) ? 0 : work;
        count += !isnan(work);
        sums[families->of_job[*job]].tasks += !isnan(work);
    }
    for (const int *job = pipeline->jobs; count > 1 && job < last; job++) {
        struct family_sums *sum = &sums[families->of_job[*job]];
        double residual = log_work(families, jobs, *job) - total / count;

        if (isnan(residual) || sum->tasks == count)
            continue;
        sum->residuals += residual;
        sum->information += 1 - (double)sum->tasks / count;
        squares += residual * residual;
        *degrees_of_freedom += 1 - 1.0 / count;
    }
    for (const int *job = pipeline->jobs; job < last; job++)
        sums[families->of_job[*job]].tasks = 0;
    return squares;
}

static int fit_slowdowns(struct sx_node_families *families, const struct sx_job_log *log,
                         const struct sx_logged_pipelines *pipelines)
{
    struct family_sums *sums;
    double variance = 0;

    if (!SX_NEW(sums, families->count))
        return -1;
    for (int iteration = 0; iteration < ITERATIONS; iteration++) {
        double squares = 0, degrees_of_freedom = 0;

        for (int f = 0; f < families->count; f++)
            sums[f] = (struct family_sums){0};
        for (int p = 0; p < pipelines->count; p++)
            squares +=
                add_residuals(families, log, &pipelines->items[p], sums, &degrees_of_freedom);
        for (int f = 0; f < families->count; f++) {
            if (sums[f].information > 0)
                families->items[f].log_slowdown +=
                    DAMPING * sums[f].residuals / sums[f].information;
            degrees_of_freedom -= sums[f].information > 0;
        }
        variance = degrees_of_freedom > 0 ? squares / degrees_of_freedom : INFINITY;
    }
    for (int f = 0; f < families->count; f++) {
        double *slowdown = &families->items[f].log_slowdown;
        double margin = STANDARD_ERRORS * sqrt(variance / sums[f].information);

        *slowdown = fabs(*slowdown) > margin ? *slowdown : 0;
    }
    free(sums);
    return 0;
}

int sx_node_families_find(struct sx_node_families *families, const struct sx_job_log *log,
                          const struct sx_logged_pipelines *pipelines)
{
    *families = (struct sx_node_families){0};
    if (!SX_NEW(families->of_job, log->count) || name_families(families, log) < 0 ||
        measure_use(families, log) < 0)
        return -1;
    return families->count > 2 ? fit_slowdowns(families, log, pipelines) : 0;
}

void sx_node_families_clear(struct sx_node_families *families)
{
    for (int f = 0; f < families->count; f++)
        free(families->items[f].use);
    free(families->items);
    free(families->of_job);
    *families = (struct sx_node_families){0};
}

double sx_node_family_idle_cpus(const struct sx_node_family *family, double from, double to)
{
    double busy = 0;

    for (int i = 0; i < family->use_count && family->use[i].time < to; i++)
        busy = family->use[i].time <= from ? family->use[i].cpus : fmax(busy, family->use[i].cpus);
    return family->cpus - busy;
}
