#ifndef SEXTANT_SEXTANTD_NODES_H
#define SEXTANT_SEXTANTD_NODES_H

#include "sextantd/daemon.h"

/* Node types, as probes and the admin refine Slurm's. Call these with the lock held. */

/* The type of a node, given that which the plugins describe. The text lasts as long as the
 * daemon, or is the given one. */
const char *sx_nodes_type(struct sx_daemon *daemon, const char *node, const char *described);

/* Refines the types of the daemon's new snapshot. */
void sx_nodes_refine(struct sx_daemon *daemon);

/* A short name for people, unique among the snapshot's types. It lasts until the next snapshot. */
const char *sx_nodes_label(struct sx_daemon *daemon, const char *type);

/* The price of a whole node of the type for an hour, or NaN if it has none. */
double sx_nodes_price(struct sx_daemon *daemon, const char *type);

/* The type that the plugins describe for a host of the snapshot, whose own is refined. Only this
 * has its features and partitions for certain: see sx_types_field(). */
const char *sx_nodes_described(struct sx_daemon *daemon, int host);

#endif
