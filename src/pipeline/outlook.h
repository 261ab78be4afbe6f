#ifndef SEXTANT_OUTLOOK_H
#define SEXTANT_OUTLOOK_H

#include "pipeline/cluster.h"

/* What is left of one pipeline, as a problem for the planner. */

/* What a task of the problem stands for. The planner's own steps have no job. */
struct sx_origin {
    const struct sx_job *job;
    int task;
    bool ready;   /* it waits for nothing but its turn */
    bool trusted; /* its estimate is good enough to leave a free node idle for */
};

/* Of each stage, in the pipeline's order. */
struct sx_stage_outlook {
    int running, planned;
    int stuck;     /* tasks that wait for something that no plan can foresee, such as a hold */
    int unlikely;  /* tasks that run only after a failure, or never */
    int deferred;  /* tasks beyond the horizon */
    int samples;   /* behind its estimates */
    bool in_order; /* its tasks run one at a time, by index */
};

struct sx_outlook {
    struct sx_problem *problem; /* sealed; a task's stage is its place in the pipeline */
    struct sx_origin *origins;  /* by task */
    int *host;                  /* by node */
    struct sx_stage_outlook *stages;
    bool room;   /* a ready task could start now */
    bool asleep; /* it may use hosts that are powered down */
};

/* How much of a large pipeline and a large cluster to look at. */
struct sx_horizon {
    int tasks, hosts, tenants;
};

/* Returns 0, or -1. Clear the outlook in either case. */
int sx_outlook_build(struct sx_outlook *outlook, struct sx_cluster *cluster, int pipeline,
                     struct sx_horizon horizon, struct sx_error *err);
void sx_outlook_clear(struct sx_outlook *outlook);

#endif
