#ifndef SEXTANT_PIPELINE_PIPELINE_PLAN_H
#define SEXTANT_PIPELINE_PIPELINE_PLAN_H

#include "pipeline/pipeline_problem.h"
#include "plan/timed_schedule.h"

/* A pipeline and its plan, while the plan is turned into placements. It owns nothing.
 * Tasks and nodes have the problem's numbers. */
struct sx_pipeline_plan {
    struct sx_cluster *cluster;
    const struct sx_snapshot *snapshot;
    int pipeline;
    const struct sx_pipeline *own;
    const struct sx_pipeline_problem *input;
    const struct sx_problem *problem;
    const struct sx_timed_schedule *timed;
};

/* Whether the task could start on the node now. */
static inline bool sx_pipeline_plan_has_room(const struct sx_pipeline_plan *plan, int task,
                                             int node)
{
    return sx_cluster_has_room(plan->cluster, plan->input->refs[task].job,
                               plan->input->cluster_node[node]);
}

static inline int sx_pipeline_plan_running(const struct sx_pipeline_plan *plan)
{
    int running = 0;

    for (int s = 0; s < plan->own->stage_count; s++)
        running += plan->input->stages[s].running;
    return running;
}

#endif
