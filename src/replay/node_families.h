#ifndef SEXTANT_REPLAY_NODE_FAMILIES_H
#define SEXTANT_REPLAY_NODE_FAMILIES_H

#include "replay/pipelines.h"

/* What a log shows of its nodes. It has no features or sizes, so nodes are taken to be alike if
 * their names differ only in the closing numbers. A job counts for the family of its first node. */

/* The CPUs in use from a time on. */
struct sx_cpu_use {
    double time, cpus;
};

struct sx_node_family {
    /* From the tasks of one pipeline that ran on several families. 0 unless those show it. */
    double log_slowdown;
    double cpus; /* the most that were ever in use */
    struct sx_cpu_use *use;
    int use_count;
};

struct sx_node_families {
    int *of_job; /* 0 stands for nodes that the log does not name */
    struct sx_node_family *items;
    int count;
};

/* Returns 0, or -1 (ENOMEM). Clear the result in either case. */
int sx_node_families_find(struct sx_node_families *families, const struct sx_job_log *log,
                          const struct sx_logged_pipelines *pipelines);
void sx_node_families_clear(struct sx_node_families *families);

/* The CPUs that stayed idle from one time to another. */
double sx_node_family_idle_cpus(const struct sx_node_family *family, double from, double to);

/* Sorts changes in use by time, and turns them into their running sum. Returns its greatest. */
double sx_cpu_use_accumulate(struct sx_cpu_use *changes, int count);

#endif
