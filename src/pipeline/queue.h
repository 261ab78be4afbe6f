#ifndef SEXTANT_PIPELINE_QUEUE_H
#define SEXTANT_PIPELINE_QUEUE_H

#include "pipeline/cluster.h"

/* What the other jobs in the queue mean for one pipeline. */

/* Sets what the cluster's hosts have in store for this pipeline: sx_cluster_node.backlog and
 * .claimed. Returns 0, or -1 (ENOMEM). */
int sx_queue_consider(struct sx_cluster *cluster, int pipeline);

enum sx_competition {
    SX_COMPETITION_NONE,
    SX_COMPETITION_BEHIND, /* only from jobs that are behind the pipeline in the queue */
    SX_COMPETITION_AHEAD,
};

/* Whether another job may take one of the marked hosts within so many seconds; or, being ahead in
 * the queue, keep a task that starts by then off it. */
enum sx_competition sx_queue_competition(const struct sx_cluster *cluster, int pipeline,
                                         const bool *hosts, double seconds);

/* Whether any other job is ready, and so might take a slot while the daemon plans. */
bool sx_queue_is_contested(const struct sx_pipelines *all, int pipeline);

/* The longest time limit of the pipeline's pending jobs. INFINITY if one has none. */
double sx_queue_longest_limit(const struct sx_pipelines *all, int pipeline);

#endif
