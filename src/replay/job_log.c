#include "replay/job_log.h"

#include <stdlib.h>
#include <string.h>

#include "common/array.h"

struct sx_logged_job *sx_job_log_add(struct sx_job_log *log, const char *id)
{
    const char *copy = sx_strtab_intern(&log->texts, id);
    struct sx_logged_job *job = copy ? SX_PUSH(log->jobs, log->count) : NULL;

    if (job)
        *job = (struct sx_logged_job){.id = copy,
                                      .uid = -1,
                                      .task = -1,
                                      .task_count = 1,
                                      .submit = NAN,
                                      .request = SX_RESOURCES_UNKNOWN,
                                      .eligible = NAN,
                                      .start = NAN,
                                      .end = NAN,
                                      .seconds = NAN,
                                      .cpus = NAN,
                                      .nodes = NAN,
                                      .peak_bytes = NAN};
    return job;
}

/* NaN comes last. */
static int compare_numbers(double a, double b)
{
    return isnan(a) || isnan(b) ? !!isnan(a) - !!isnan(b) : (a > b) - (a < b);
}

static int by_submission(const void *left, const void *right)
{
    const struct sx_logged_job *a = left, *b = right;
    int order = strcmp(a->cluster ? a->cluster : "", b->cluster ? b->cluster : "");

    order = order ? order : compare_numbers(a->submit, b->submit);
    order = order ? order : strverscmp(a->id, b->id);
    order = order ? order : compare_numbers((double)a->uid, (double)b->uid);
    return order ? order : compare_numbers(a->start, b->start);
}

void sx_job_log_sort(struct sx_job_log *log)
{
    sx_array_sort(log->jobs, log->count, sizeof(*log->jobs), by_submission);
}

int sx_job_log_cluster_size(const struct sx_job_log *log, int first)
{
    int next = first;

    while (next < log->count && log->jobs[next].cluster == log->jobs[first].cluster &&
           !isnan(log->jobs[next].submit))
        next++;
    return next - first;
}

void sx_job_log_clear(struct sx_job_log *log)
{
    free(log->jobs);
    sx_strtab_clear(&log->texts);
    *log = (struct sx_job_log){0};
}
