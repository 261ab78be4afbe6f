#ifndef SEXTANT_ENGINE_WORKFLOW_RUNS_H
#define SEXTANT_ENGINE_WORKFLOW_RUNS_H

#include "engine/state.h"
#include "pipeline/step_graph.h"

/* The runs of workflow engines that are under way. A run is one pipeline, although the queue may
 * have none of its jobs for a while. */

/* The id of the pipeline that the job's run has, or 0. */
int64_t sx_workflow_runs_pipeline_of(const struct sx_engine *engine, const struct sx_job *job);

/* Follows the runs among the pipelines of the engine's new snapshot, whose stages must be stored by
 * now, and gives those pipelines their graphs. */
void sx_workflow_runs_update(struct sx_engine *engine);

/* The graph of the pipeline with this id, if that is a run whose engine is expected to submit its
 * next jobs at any moment; otherwise NULL. It lasts until the next cycle. */
struct sx_step_graph *sx_workflow_runs_unfinished(const struct sx_engine *engine, int64_t pipeline);

void sx_workflow_runs_clear(struct sx_engine *engine);

#endif
