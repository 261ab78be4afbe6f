#ifndef SEXTANT_INQUIRY_H
#define SEXTANT_INQUIRY_H

#include "common/units.h"
#include "sextantd/stages.h"

/* The pipeline that a user asks about, by the id of any of its jobs. */
struct sx_inquiry {
    struct sx_stage_row root; /* the pipeline's id and its owner */
    int pipeline;             /* its number in the daemon's pipelines, or -1 if it has ended */
    /* Its stages by id, ended ones too. */
    struct sx_inquired_stage {
        struct sx_stage_row row;
        int in_snapshot; /* its number in the daemon's stages, or -1 */
    } * stages;
    int stage_count;
    struct sx_names names;
};

/* Waits a moment for a new snapshot, as a job may just have been submitted. Lets go of the lock
 * meanwhile. Returns 0, or -1 if slurmctld is not reporting. */
int sx_inquiry_await_snapshot(struct sx_call *call);

/* Does that, and reads the request's "job". Only a job's owner and admins learn of it. Returns 0 or
 * -1. Clear the inquiry in either case. */
int sx_inquiry_open(struct sx_inquiry *inquiry, struct sx_call *call);
void sx_inquiry_clear(struct sx_inquiry *inquiry);

/* A task as squeue writes it, in a buffer that is returned by value. */
struct sx_label sx_inquiry_label(int64_t id, int task);

#endif
