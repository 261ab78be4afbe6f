#ifndef SEXTANT_ADVICE_NODE_GROUP_H
#define SEXTANT_ADVICE_NODE_GROUP_H

#include "job/node_type.h"
#include "job/request.h"

enum {
    SX_MAX_NODE_GROUPS = 128
};

/* The nodes of one type that Slurm describes alike, with their free room and their queue. A type
 * from sextant.conf can have several groups. The counts leave out nodes that are down. */
struct sx_node_group {
    struct sx_node_type type;
    const char *node; /* the name of one of them */
    int nodes;
    int cpus, threads, gpus; /* that jobs can have of each */
    double memory_bytes;     /* the same; NaN where Slurm does not allot memory */
    double gpu_bytes;        /* of one GPU; NaN if that is not known, or they differ */

    int free_cpus, free_gpus; /* on the emptiest node */
    double free_bytes;
    int idle_nodes, total_free_cpus;
    int reserved_nodes; /* that a reservation may keep jobs off, or that are powered down */
    /* Until the first job ends, until the first node is idle, and until the queued jobs that may
     * use these nodes have been served. */
    double next_free_s, next_idle_s, queue_wait_s;
    double wait_error; /* the log of how many times as long as those say jobs have really waited */
};

extern const struct sx_field sx_node_group_fields[];

bool sx_node_group_same_type(const struct sx_node_group *one, const struct sx_node_group *other);

/* The nodes that the job would take there, or 0 if it cannot run there. A constraint with brackets
 * or counts is met by any of its features. */
int sx_node_group_nodes_for(const struct sx_node_group *group,
                            const struct sx_job_request *request);

/* These are for a job that can run there. The price may be NaN. */
double sx_node_group_wait_s(const struct sx_node_group *group,
                            const struct sx_job_request *request);
double sx_node_group_hourly_price(const struct sx_node_group *group,
                                  const struct sx_job_request *request);

#endif
