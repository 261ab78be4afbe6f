#ifndef SEXTANT_NODES_REGISTRY_H
#define SEXTANT_NODES_REGISTRY_H

#include "job/node_type.h"
#include "job/snapshot.h"
#include "nodes/probe.h"
#include "nodes/type_config.h"

/* Knows the type of each node: Slurm's, refined by probes and by sextant.conf, with a label and a
 * price. Not thread-safe. All text that it gives out lasts as long as the registry, and equal ids
 * have equal addresses. The records last until the next update. */
struct sx_node_registry;

/* The error for a request that comes before the first snapshot (EAGAIN). */
#define SX_NO_NODES_YET                                                                            \
    "slurmctld has not told sextantd of its nodes yet; is Sextant's sched plugin loaded?"

/* A node of the latest snapshot. */
struct sx_registered_node {
    const char *name;
    int index;                             /* in the snapshot */
    struct sx_node_type type;              /* with what Slurm says of this very node */
    const struct sx_probe *probe;          /* or NULL */
    const struct sx_registered_node *next; /* of the same type, or NULL */
};

/* The caller owns the result. NULL means ENOMEM. */
struct sx_node_registry *sx_node_registry_create(void);
void sx_node_registry_destroy(struct sx_node_registry *registry); /* accepts NULL */

/* If at all, call this first. The configuration must outlast the registry. */
void sx_node_registry_configure(struct sx_node_registry *registry,
                                const struct sx_type_config *config);

/* Takes in a new snapshot: moves each node's type_id, which is Slurm's, to slurm_type, and puts the
 * refined one in its place. Returns 0, or -1 (ENOMEM) with the types unrefined and no node known.
 */
int sx_node_registry_update(struct sx_node_registry *registry, struct sx_snapshot *snapshot);

/* The id of the type of a node that Slurm describes so, as in a run's record. The node need not
 * exist any more, and its name may be empty. NULL means ENOMEM. */
const char *sx_node_registry_refine(struct sx_node_registry *registry, const char *node,
                                    const char *slurm_id);

/* These are NULL for what the latest snapshot does not have. */
const struct sx_node_type *sx_node_registry_type_of(const struct sx_node_registry *registry,
                                                    const char *node);
const struct sx_node_type *sx_node_registry_find(const struct sx_node_registry *registry,
                                                 const char *id);

/* The types are numbered in the order of their first nodes. */
int sx_node_registry_type_count(const struct sx_node_registry *registry);
const struct sx_registered_node *sx_node_registry_first(const struct sx_node_registry *registry,
                                                        int type);

/* The memory that the configuration gives a type's GPUs, by its label or else their model; or NaN.
 */
double sx_node_registry_gpu_bytes(const struct sx_node_registry *registry,
                                  const struct sx_node_type *type, struct sx_token model);

/* Whether a line of the configuration applies to any node. */
bool sx_node_registry_uses(const struct sx_node_registry *registry,
                           const struct sx_type_rule *rule);

/* The subtype that a new probe puts its node in; or -1 if there is no such node (ENOENT), no
 * snapshot yet (EAGAIN), or no memory. */
int sx_node_registry_choose_subtype(const struct sx_node_registry *registry,
                                    const struct sx_probe *probe, struct sx_error *err);

/* Copies a probe, new or stored. The node is listed with its subtype from the next update on.
 * Returns 0, or -1 (ENOMEM). */
int sx_node_registry_set_probe(struct sx_node_registry *registry, const struct sx_probe *probe,
                               int subtype);

#endif
