#ifndef SEXTANT_PIPELINE_CANDIDATE_NODES_H
#define SEXTANT_PIPELINE_CANDIDATE_NODES_H

#include "pipeline/pipeline_problem.h"

/* The hosts that a pipeline's plan considers, in the order in which Slurm prefers them. */
struct sx_candidate_nodes {
    int *host, count;       /* by node */
    int *node;              /* by host, or SX_NOWHERE */
    int *types, type_count; /* the model's number of each of the problem's types */
    bool asleep;            /* it may also use hosts that are powered down */
};

/* Returns 0, or -1 (ENOMEM). Clear the hosts in either case. */
int sx_candidate_nodes_choose(struct sx_candidate_nodes *hosts, const struct sx_cluster *cluster,
                              int pipeline, struct sx_plan_limits limits);
void sx_candidate_nodes_clear(struct sx_candidate_nodes *hosts);

/* A problem that has the hosts as its nodes. The caller owns it. NULL on failure. */
struct sx_problem *sx_candidate_nodes_problem(const struct sx_candidate_nodes *hosts,
                                              const struct sx_cluster *cluster,
                                              struct sx_error *err);

#endif
