#ifndef SEXTANT_REPLAY_PIPELINES_H
#define SEXTANT_REPLAY_PIPELINES_H

#include "replay/job_log.h"

/* Which of a log's jobs Sextant would have planned, as far as a log shows. It has no dependencies,
 * reservations, licences or rights to preempt. */

enum sx_planning {
    /* Planned. */
    SX_PLANNING_ARRAY,
    SX_PLANNING_WORKFLOW,
    SX_PLANNING_LOOP,
    /* The log cannot tell. */
    SX_PLANNING_DEFERRED,      /* it is planned if what it waited for was a dependency */
    SX_PLANNING_UNKNOWN_NODES, /* it is planned if it fits on one node */
    SX_PLANNING_UNKNOWN_ARRAY, /* one of too many at once, in a log that does not show arrays */
    /* Left to Slurm. */
    SX_PLANNING_ALONE,
    SX_PLANNING_SEVERAL_NODES,
    SX_PLANNING_HETEROGENEOUS,
    SX_PLANNING_TOO_MANY,
    SX_PLANNING_COUNT,

    SX_PLANNING_FIRST_UNKNOWN = SX_PLANNING_DEFERRED,
    SX_PLANNING_FIRST_UNPLANNED = SX_PLANNING_ALONE,
};

/* An array, or planned jobs of one kind that were submitted together: those that ran, in the log's
 * order. */
struct sx_logged_pipeline {
    const int *jobs;
    int count;
};

struct sx_logged_pipelines {
    uint8_t *planning; /* an enum sx_planning for each job */
    struct sx_logged_pipeline *items;
    int count;
    int *members; /* what the items point into */
};

/* The log must be sorted. Returns 0, or -1 (ENOMEM). Clear the result in either case. */
int sx_logged_pipelines_find(struct sx_logged_pipelines *pipelines, const struct sx_job_log *log);
void sx_logged_pipelines_clear(struct sx_logged_pipelines *pipelines);

#endif
