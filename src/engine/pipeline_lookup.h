#ifndef SEXTANT_ENGINE_PIPELINE_LOOKUP_H
#define SEXTANT_ENGINE_PIPELINE_LOOKUP_H

#include "common/strtab.h"
#include "engine/engine.h"

/* The pipeline that holds a job, with its stages that have ended too. A job that is in no pipeline
 * is one of its own. The indexes into sx_engine_pipelines() hold until the next cycle. */
struct sx_pipeline_lookup {
    int64_t id;
    int pipeline; /* its index, or -1 if it has ended */
    struct sx_pipeline_lookup_stage {
        struct sx_stage_record record;
        const char *step; /* in a loop or a workflow's run, its kind's name; otherwise NULL */
        int stage;        /* its index, or -1 if it has ended */
    } * stages;           /* by id */
    int stage_count;
    struct sx_strtab names;
};

enum {
    SX_ANY_OWNER = -1
};

/* Returns 0, or -1. Clear the lookup in either case.
 *   ENOENT  no such job is known, or it is not the owner's
 *   E2BIG   the snapshot leaves out its owner's pending jobs */
int sx_pipeline_lookup_find(struct sx_pipeline_lookup *lookup, struct sx_engine *engine,
                            int64_t job, int64_t owner, struct sx_error *err);

/* Accepts a zeroed lookup. */
void sx_pipeline_lookup_clear(struct sx_pipeline_lookup *lookup);

#endif
