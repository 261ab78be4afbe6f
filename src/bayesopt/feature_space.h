#ifndef SEXTANT_BAYESOPT_FEATURE_SPACE_H
#define SEXTANT_BAYESOPT_FEATURE_SPACE_H

#include "bayesopt/bayesopt.h"

/* The configurations as points in a feature space, and each workload's measurements at them. The
 * target is the workload to optimise. The sources are the others, which transfer learning uses. */

enum {
    SX_BO_MAX_MEASUREMENTS = 160 /* of one workload */
};

/* All are logarithms, centred on their mean over the candidates. */
enum sx_bo_feature {
    SX_BO_TOTAL_CPUS,
    SX_BO_TOTAL_MEMORY,
    SX_BO_MEMORY_PER_CPU,
    SX_BO_CPU_SPEED,
    SX_BO_CPUS_PER_NODE,
    SX_BO_DISK_SPEED, /* this and the next two are per CPU */
    SX_BO_NET_SPEED,
    SX_BO_DISK_SIZE,
    SX_BO_FEATURES
};

struct sx_bo_point {
    struct sx_bo_config config;
    double feature[SX_BO_FEATURES]; /* one that is unknown is imputed as the mean over the types */
    double log_price;               /* of a second; free nodes count as very cheap */
    double match;                   /* of its type with the target's class: RP-CH's rate1, or 0 */
    bool tried;                     /* by the target */
};

/* A workload's runs at one point. */
struct sx_bo_measurement {
    int point;
    double log_time; /* the mean of those that completed; otherwise of the longest failure */
    int completed;   /* how many did */
};

/* One workload, at one size of input. */
struct sx_bo_workload {
    int workload;
    double input_gib;
    double relevance; /* of a source to the target: 1 unless their classes or curves tell */
    struct sx_bo_measurement *measurements;
    int count;
};

/* Starts zeroed. */
struct sx_feature_space {
    const struct sx_bo_problem *problem;
    struct sx_bo_point *points; /* the candidates, and then other configurations that have run */
    int point_count;
    double low[SX_BO_FEATURES], high[SX_BO_FEATURES]; /* each feature's range over the candidates */
    struct sx_bo_workload target, *sources;
    int source_count;
};

/* Of a long history it takes the latest runs. The problem must outlast the space. Returns 0, or -1
 * (ENOMEM); clear it in either case. */
int sx_feature_space_init(struct sx_feature_space *space, const struct sx_bo_problem *problem,
                          struct sx_error *err);
void sx_feature_space_clear(struct sx_feature_space *space);

/* How many nodes' worth a configuration has. */
static inline double sx_feature_space_nodes(const struct sx_bo_node_spec *spec,
                                            struct sx_bo_config config)
{
    return config.cpus > 0 ? config.cpus / spec->cpus : config.nodes;
}

/* Whether it is a run of the target, on the same size of input. */
bool sx_feature_space_is_target(const struct sx_feature_space *space,
                                const struct sx_bo_observation *observation);

/* The incumbent: the least log cost of the target's measurements that met the deadline, or NaN. */
double sx_feature_space_incumbent(const struct sx_feature_space *space);

#endif
