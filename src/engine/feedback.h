#ifndef SEXTANT_ENGINE_FEEDBACK_H
#define SEXTANT_ENGINE_FEEDBACK_H

#include "job/run.h"

/* What the engine has to do with the diagnosis of a finished array. */

struct sx_engine;

/* Whether the latest snapshot has a task of this job that runs, or may still run. */
bool sx_engine_expects_runs(const struct sx_engine *engine, int64_t id);

/* These tasks of one array, at least one, ran on one node, and took factor times the usual seconds.
 * If the model finds that a node's speed can explain that, the slowdown moves from the tasks to the
 * node: the array's next run does not take them for heavy, and gives the node less work. It then
 * sets the runs' node_effect, for the caller to store, and returns true. */
bool sx_engine_blame_node(struct sx_engine *engine, struct sx_run *runs, int count, double usual_s,
                          double factor, double now);

#endif
