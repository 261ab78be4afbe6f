#ifndef SEXTANT_SEXTANTD_PIPELINE_LOOKUP_H
#define SEXTANT_SEXTANTD_PIPELINE_LOOKUP_H

#include "common/units.h"
#include "sextantd/stages.h"

/* The pipeline that a user asks about, by the id of any of its jobs. */
struct sx_pipeline_lookup {
    struct sx_stage_record root; /* the pipeline's id and its owner */
    int pipeline;                /* its number in the daemon's pipelines, or -1 if it has ended */
    /* Its stages by id, ended ones too. */
    struct sx_inquired_stage {
        struct sx_stage_record row;
        int in_snapshot; /* its number in the daemon's stages, or -1 */
    } * stages;
    int stage_count;
    struct sx_strtab names;
};

/* Waits a moment for a new snapshot, as a job may just have been submitted. Lets go of the lock
 * meanwhile. Returns 0, or -1 if slurmctld is not reporting. */
int sx_pipeline_lookup_await_snapshot(struct sx_rpc *rpc);

/* Does that, and reads the request's "job". Only a job's owner and admins learn of it. Returns 0 or
 * -1. Clear the inquiry in either case. */
int sx_pipeline_lookup_open(struct sx_pipeline_lookup *inquiry, struct sx_rpc *rpc);
void sx_pipeline_lookup_clear(struct sx_pipeline_lookup *inquiry);

/* A task as squeue writes it, in a buffer that is returned by value. */
struct sx_shortstr sx_job_id_text(int64_t id, int task);

#endif
