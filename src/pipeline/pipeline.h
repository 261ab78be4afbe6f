#ifndef SEXTANT_PIPELINE_PIPELINE_H
#define SEXTANT_PIPELINE_PIPELINE_H

#include <math.h>

#include "job/placement.h"
#include "job/snapshot.h"

/* Sorts a snapshot's jobs into pipelines: one user's jobs that dependencies tie together. */

/* The records of one job or array. */
struct sx_stage {
    int64_t id;
    struct sx_job **jobs;
    int job_count;
    int pipeline; /* its number in sx_pipelines.items */
    int next;     /* its pipeline's next stage by id, or -1 */
};

struct sx_pipeline {
    int64_t id, uid; /* id is that of its first stage */
    int first_stage, stage_count;
    int64_t priority; /* the highest of its jobs that are ready */
    bool manageable;  /* it is more than a lone job, and has tasks whose start can be chosen */
};

struct sx_pipelines {
    const struct sx_snapshot *snapshot;
    struct sx_job **jobs;
    struct sx_stage *stages; /* by id */
    struct sx_pipeline *items;
    int stage_count, count;
};

struct sx_dependency {
    char letter; /* see sx_job.after */
    int64_t id;
    int task; /* or -1 */
};

/* The snapshot must outlive the result. Returns 0, or -1 (ENOMEM). Clear it in either case. */
int sx_pipelines_find(struct sx_pipelines *all, const struct sx_snapshot *snapshot);
void sx_pipelines_clear(struct sx_pipelines *all);

/* The number of the stage with this id, or -1. */
int sx_pipelines_stage(const struct sx_pipelines *all, int64_t id);

/* Takes the next dependency off sx_job.after. False at the end. */
bool sx_dependency_next(const char **text, struct sx_dependency *out);

/* Steps through the indexes of a job's record. Start with {job}. */
struct sx_indexes {
    const struct sx_job *job;
    const char *rest;
    int index, last;
};
bool sx_indexes_next(struct sx_indexes *walk);

/* The same for any rising list such as "0-5,9". */
static inline struct sx_indexes sx_indexes_of_list(const char *list)
{
    return (struct sx_indexes){.rest = list, .index = -1, .last = -1};
}

/* A job's time limit in seconds, or INFINITY. */
static inline double sx_job_limit(const struct sx_job *job)
{
    return job->limit > 0 ? (double)job->limit : INFINITY;
}

/* The number of tasks in a job's record. A running job's extra hosts have none. */
int sx_job_task_count(const struct sx_job *job);

#endif
