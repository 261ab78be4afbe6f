#ifndef SEXTANT_JOB_RESOURCES_H
#define SEXTANT_JOB_RESOURCES_H

#include <math.h>
#include <stdbool.h>

/* sbatch takes only one of --mem, --mem-per-cpu and --mem-per-gpu, so advice keeps the job's. */
enum sx_memory_per {
    SX_MEMORY_PER_UNKNOWN,
    SX_MEMORY_PER_NODE,
    SX_MEMORY_PER_CPU,
    SX_MEMORY_PER_GPU,
};

enum {
    SX_MAX_RESOURCE_COUNT = 1 << 24 /* of nodes, CPUs or GPUs; a larger one is cut to this */
};

/* The part of a job's request that snapshots and accounting know as well. A number that is not
 * given, or not known, is NaN; that is why the counts are doubles too. */
struct sx_resources {
    double nodes;              /* NaN if Slurm may choose */
    double cpus;               /* on all its nodes together */
    double gpus, memory_bytes; /* on each node */
    double time_limit_s;
    int memory_per; /* an enum sx_memory_per: how the memory was asked for */
    bool exclusive;
};

#define SX_RESOURCES_UNKNOWN                                                                       \
    ((struct sx_resources){                                                                        \
        .nodes = NAN, .cpus = NAN, .gpus = NAN, .memory_bytes = NAN, .time_limit_s = NAN})

/* On the fullest node, if they are spread evenly; at least 1. */
double sx_resources_cpus_per_node(const struct sx_resources *resources);

/* What the job's memory option is multiplied by to give the memory on one node; or NaN. */
double sx_resources_memory_units(const struct sx_resources *resources);

#endif
