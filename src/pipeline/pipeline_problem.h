#ifndef SEXTANT_PIPELINE_PIPELINE_PROBLEM_H
#define SEXTANT_PIPELINE_PIPELINE_PROBLEM_H

#include "pipeline/cluster.h"

/* What is left of one pipeline, as a problem for the planner. */

/* What a task of the problem stands for. The planner's own steps have no job. */
struct sx_task_ref {
    const struct sx_job *job;
    int task;
    bool ready;   /* it waits for nothing but its turn */
    bool trusted; /* its estimate is good enough to leave a free node idle for */
};

/* Of each stage, in the pipeline's order. */
struct sx_stage_counts {
    int running, planned;
    int blocked;     /* tasks that wait for something that no plan can foresee, such as a hold */
    int conditional; /* tasks that run only after a failure, or never */
    int deferred;    /* tasks beyond the horizon */
    int samples;     /* behind its estimates */
    bool in_order;   /* its tasks run one at a time, by index */
};

struct sx_pipeline_problem {
    struct sx_problem *problem; /* sealed; a task's stage is its place in the pipeline */
    struct sx_task_ref *refs;   /* by task */
    int *cluster_node;          /* by node */
    struct sx_stage_counts *stages;
    bool can_start;            /* a ready task could start now */
    bool may_use_powered_down; /* it may use hosts that are powered down */
};

/* How much of a large pipeline and a large cluster to look at. */
struct sx_plan_limits {
    int tasks, nodes, allocs;
};

/* Returns 0, or -1. Clear the outlook in either case. */
int sx_pipeline_problem_build(struct sx_pipeline_problem *input, struct sx_cluster *cluster,
                              int pipeline, struct sx_plan_limits limits, struct sx_error *err);
void sx_pipeline_problem_clear(struct sx_pipeline_problem *input);

#endif
