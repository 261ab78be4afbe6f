#ifndef SEXTANT_SEXTANTD_STAGES_H
#define SEXTANT_SEXTANTD_STAGES_H

#include "sextantd/daemon.h"

/* Remembers which jobs make up a pipeline, and its first plan. */

struct sx_stage_record {
    int64_t id, pipeline, uid, kind, submitted;
    const char *name;
    /* Its own inputs, or else those of the array whose tasks its tasks follow one for one. */
    int64_t inputs;
    int first;
    double seen;
};

/* Where and when a task runs, or was planned to. */
struct sx_task_interval {
    int64_t id;
    int task, cpus;
    const char *node;
    double start, end;
};

extern const struct sx_field sx_stage_fields[], sx_plan_fields[];

/* Reads a stage, but for its name. False if there is none. */
bool sx_stages_read(struct sx_daemon *daemon, int64_t id, struct sx_stage_record *row);

/* Finds the pipelines of the daemon's new snapshot, with what is remembered of them, and
 * remembers what is new. Returns 0, or -1 (ENOMEM). */
int sx_stages_update(struct sx_daemon *daemon);

/* Stores the plan if it is the pipeline's first, with all its stages, that rests on knowledge. */
void sx_stages_keep_plan(struct sx_daemon *daemon, int pipeline,
                         const struct sx_pipeline_problem *outlook,
                         const struct sx_timed_schedule *table);

void sx_stages_clear(struct sx_daemon *daemon);

#endif
