#ifndef SEXTANT_NODES_PROBE_H
#define SEXTANT_NODES_PROBE_H

#include "common/error.h"
#include "common/fields.h"

/* What a node is made of, and how fast. NaN, or empty text, is unknown. */
struct sx_probe {
    const char *node, *cpu_model;
    double packages, cores, threads, numa_nodes;
    double cache_bytes, memory_bytes; /* the cache is the largest single one */
    double cpu_speed; /* of one core, in millions of the benchmark's steps a second */
    double memory_mbps, disk_read_mbps, disk_write_mbps; /* megabytes a second */
    double net_mbps;                                     /* the fastest link's nominal rate */
};

extern const struct sx_field sx_probe_fields[];

enum {
    SX_MAX_CPU_MODEL_TEXT = 128
};

/* Fills in the hardware. cpu_model will point at model. Returns 0 or -1. */
int sx_probe_describe(struct sx_probe *probe, char model[SX_MAX_CPU_MODEL_TEXT],
                      struct sx_error *err);

/* The benchmarks, of about a second each. They return 0 or -1. The disk's uses a file with no name
 * in the folder. */
int sx_probe_time_processor(struct sx_probe *probe, struct sx_error *err);
int sx_probe_time_disk(struct sx_probe *probe, const char *folder, struct sx_error *err);

#endif
