#ifndef SEXTANT_PIPELINE_EXPECTED_JOBS_H
#define SEXTANT_PIPELINE_EXPECTED_JOBS_H

#include "pipeline/step_graph.h"
#include "pipeline/task_builder.h"

/* Adds the jobs that a workflow's run is expected to submit, each after the tasks that it will
 * follow, while the problem has fewer than limits.tasks. A step's place is the pipeline's number of
 * stages plus its own. Unless limits.forecast is set, they take time but no resources: they show
 * which chains are long, and no node is kept for a job that may never come. Returns 0 or -1. */
int sx_expected_jobs_add(struct sx_task_builder *builder, const struct sx_pipeline *pipeline,
                         struct sx_plan_limits limits);

#endif
