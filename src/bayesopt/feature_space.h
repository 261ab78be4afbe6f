#ifndef SEXTANT_BAYESOPT_FEATURE_SPACE_H
#define SEXTANT_BAYESOPT_FEATURE_SPACE_H

#include "bayesopt/bayesopt.h"

/* The configurations as the methods see them, and what each workload has shown on them. */

/* All are logarithms, less their mean over the candidates. */
enum sx_bo_feature {
    SX_BO_TOTAL_CPUS, /* of the whole cluster */
    SX_BO_TOTAL_MEMORY,
    SX_BO_MEMORY_PER_CPU, /* memory over CPUs */
    SX_BO_CPU_SPEED,
    SX_BO_CPUS_PER_NODE, /* a node's CPUs */
    SX_BO_DISK_SPEED,    /* these are for each CPU */
    SX_BO_NET_SPEED,
    SX_BO_DISK_SIZE,
    SX_BO_FEATURES
};

struct sx_bo_point {
    struct sx_bo_config config;
    double feature[SX_BO_FEATURES]; /* what is unknown of a type is taken as typical */
    double log_price;               /* of a second; free nodes count as very cheap */
    bool tried;
};

/* A workload's runs on one spot. */
struct sx_bo_measurement {
    int point;
    double log_time; /* the mean of those that completed; otherwise of the longest failure */
    int completed, failed;
};

/* One workload, at one size of input. */
struct sx_bo_workload {
    int workload;
    double input_gib;
    struct sx_bo_measurement *measurements;
    int count;
};

/* Starts zeroed. */
struct sx_feature_space {
    const struct sx_bo_problem *problem;
    struct sx_bo_point *points; /* the candidates, and then other setups that have run */
    int point_count;
    struct sx_bo_workload target, *sources;
    int source_count;
};

/* Of a long history it takes the latest runs. Returns 0, or -1 (ENOMEM). */
int sx_feature_space_init(struct sx_feature_space *space, const struct sx_bo_problem *problem,
                          struct sx_error *err);
void sx_feature_space_clear(struct sx_feature_space *space);

/* Whether it is a run of the quest's workload, on the same size of input. */
bool sx_feature_space_is_target(const struct sx_feature_space *space,
                                const struct sx_bo_observation *observation);

#endif
