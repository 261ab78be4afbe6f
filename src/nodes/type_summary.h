#ifndef SEXTANT_NODES_TYPE_SUMMARY_H
#define SEXTANT_NODES_TYPE_SUMMARY_H

#include "nodes/registry.h"

enum sx_type_figure {
    SX_FIGURE_CPUS_PER_GIB,
    SX_FIGURE_CPU_SPEED,
    SX_FIGURE_DISK_MBPS,
    SX_FIGURE_NET_MBPS,
    SX_FIGURE_MEMORY_MBPS,
    SX_FIGURE_CPUS,
    SX_FIGURE_MEMORY_BYTES,
    SX_FIGURE_GPUS,
    SX_FIGURE_COUNT
};

/* What `sextant nodes` shows of a type's hardware. */
struct sx_type_summary {
    int probed;                      /* of its nodes */
    double medians[SX_FIGURE_COUNT]; /* over the nodes of which they are known; or NaN */
    enum sx_level levels[SX_FIGURE_COUNT];
};

/* One for each of the registry's types, given the snapshot that it last took in. The caller frees
 * the array. NULL means ENOMEM. */
struct sx_type_summary *sx_type_summary_list(const struct sx_node_registry *registry,
                                             const struct sx_snapshot *snapshot);

#endif
