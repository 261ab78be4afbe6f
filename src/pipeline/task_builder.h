#ifndef SEXTANT_PIPELINE_TASK_BUILDER_H
#define SEXTANT_PIPELINE_TASK_BUILDER_H

#include "pipeline/candidate_nodes.h"

/* Adds tasks to a pipeline's problem, with their resources, nodes and predicted run times.
 * Fill in the first members and zero the rest. Free availability_jobs in the end. */
struct sx_task_builder {
    struct sx_pipeline_problem *input;
    struct sx_cluster *cluster;
    const struct sx_candidate_nodes *candidates;
    struct sx_error *err;

    const struct sx_job **availability_jobs; /* by row of availability, the job that it is for */
};

/* These return the new task's number, or -1. place is that of its stage. */

/* A task that only takes time, for others to wait for. */
int sx_task_builder_add_wait(struct sx_task_builder *builder, double seconds);

/* The cluster's allocation of this number, which is on the node. With a place of -1 it is another
 * pipeline's. On a node that the problem lacks, it becomes a delay task. */
int sx_task_builder_add_running(struct sx_task_builder *builder, int number, int node, int place);

/* A task that the plugin cannot place becomes a delay task of its mean length. */
int sx_task_builder_add_pending(struct sx_task_builder *builder, const struct sx_job *job,
                                int index, int place);

#endif
