#include "replay/pipelines.h"

#include <stdlib.h>
#include <string.h>

#include "common/array.h"
#include "common/hash.h"
#include "job/grouping.h"

struct pipeline_member {
    uint64_t key; /* of its pipeline */
    int job;
};

/* NaN if the log does not tell. */
static double nodes_of(const struct sx_job_log *log, const struct sx_logged_job *job)
{
    if (job->nodes > 0)
        return job->nodes;
    if (log->node_cpus > 0)
        return ceil(job->cpus / log->node_cpus);
    return job->cpus == 1 ? 1 : NAN;
}

/* As job_submit would see it, if it fits on a node. A job of a pipeline gets that one's key. */
static enum sx_planning group(const struct sx_job_log *log, const struct sx_logged_job *job,
                              struct sx_grouper *grouper, uint64_t *pipeline)
{
    uint64_t owner = sx_hash_number(sx_hash_text(SX_HASH_START, job->cluster), job->uid);
    struct sx_job_key key = {.kind = sx_logged_job_kind(job)};

    if (job->array_id) {
        *pipeline = sx_hash_number(sx_hash_number(owner, job->array_id), (uint64_t)job->submit);
        return SX_PLANNING_ARRAY;
    }
    if (job->deferred)
        return SX_PLANNING_DEFERRED;
    if (!key.kind || job->requeued)
        return SX_PLANNING_ALONE;
    sx_grouper_add(grouper,
                   &(struct sx_grouper_job){.uid = job->uid,
                                            .queue = sx_hash_text(SX_HASH_START, job->partition),
                                            .independent = true},
                   job->submit, &key);
    if (!key.group)
        return log->shows_arrays ? SX_PLANNING_TOO_MANY : SX_PLANNING_UNKNOWN_ARRAY;
    *pipeline = sx_hash_number(sx_hash_number(owner, key.group), key.kind);
    return job->of_workflow ? SX_PLANNING_WORKFLOW : SX_PLANNING_LOOP;
}

static int by_key(const void *left, const void *right)
{
    const struct pipeline_member *a = left, *b = right;

    return a->key != b->key ? (a->key < b->key ? -1 : 1) : a->job - b->job;
}

/* Returns the number of members. */
static int list_members(uint8_t *planning, const struct sx_job_log *log, struct sx_grouper *grouper,
                        struct pipeline_member *members)
{
    int count = 0;

    for (int i = 0; i < log->count; i++) {
        const struct sx_logged_job *job = &log->jobs[i];
        uint64_t key = 0;

        if (i > 0 && job->cluster != job[-1].cluster)
            memset(grouper, 0, sizeof(*grouper));
        planning[i] = strchr(job->id, '+')     ? SX_PLANNING_HETEROGENEOUS
                      : nodes_of(log, job) > 1 ? SX_PLANNING_SEVERAL_NODES
                      : job->submit > 0        ? group(log, job, grouper, &key)
                                               : SX_PLANNING_ALONE;
        if (key)
            members[count++] = (struct pipeline_member){.key = key, .job = i};
    }
    sx_array_sort(members, count, sizeof(*members), by_key);
    return count;
}

/* Takes the members that have one key. *used counts the elements of pipelines->members. */
static void add_pipeline(struct sx_logged_pipelines *pipelines, const struct sx_job_log *log,
                         const struct pipeline_member *members, int count, int *used)
{
    struct sx_logged_pipeline pipeline = {.jobs = pipelines->members + *used};

    for (int m = 0; m < count; m++) {
        const struct sx_logged_job *job = &log->jobs[members[m].job];
        uint8_t *planning = &pipelines->planning[members[m].job];

        if (count == 1 && *planning == SX_PLANNING_LOOP)
            *planning = SX_PLANNING_ALONE;
        else if (isnan(nodes_of(log, job)))
            *planning = SX_PLANNING_UNKNOWN_NODES;
        else if (job->seconds > 0)
            pipelines->members[*used + pipeline.count++] = members[m].job;
    }
    *used += pipeline.count;
    if (pipeline.count > 0)
        pipelines->items[pipelines->count++] = pipeline;
}

int sx_logged_pipelines_find(struct sx_logged_pipelines *pipelines, const struct sx_job_log *log)
{
    struct sx_grouper *grouper = NULL;
    struct pipeline_member *members = NULL;

    *pipelines = (struct sx_logged_pipelines){0};

    bool ok = SX_NEW(grouper, 1) && SX_NEW(members, log->count) &&
              SX_NEW(pipelines->planning, log->count) && SX_NEW(pipelines->items, log->count) &&
              SX_NEW(pipelines->members, log->count);
    int count = ok ? list_members(pipelines->planning, log, grouper, members) : 0;

    for (int first = 0, next = 0, used = 0; first < count; first = next) {
        while (next < count && members[next].key == members[first].key)
            next++;
        add_pipeline(pipelines, log, members + first, next - first, &used);
    }
    free(members);
    free(grouper);
    return ok ? 0 : -1;
}

void sx_logged_pipelines_clear(struct sx_logged_pipelines *pipelines)
{
    free(pipelines->planning);
    free(pipelines->items);
    free(pipelines->members);
    *pipelines = (struct sx_logged_pipelines){0};
}
