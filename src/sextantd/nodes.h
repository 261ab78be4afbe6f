#ifndef SEXTANT_SEXTANTD_NODES_H
#define SEXTANT_SEXTANTD_NODES_H

#include "nodes/registry.h"
#include "sextantd/daemon.h"

static inline const char *sx_nodes_type(struct sx_daemon *daemon, const char *node,
                                        const char *slurm_id)
{
    const char *id = sx_node_registry_refine(daemon->engine->nodes, node, slurm_id);

    return id ? id : slurm_id;
}

static inline void sx_nodes_refine(struct sx_daemon *daemon)
{
    sx_node_registry_update(daemon->engine->nodes, &daemon->engine->snapshot);
}

#endif
