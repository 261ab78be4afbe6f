#ifndef SEXTANT_SEXTANTD_ADVICE_GROUPS_H
#define SEXTANT_SEXTANTD_ADVICE_GROUPS_H

#include "advice/node_group.h"
#include "sextantd/daemon.h"

/* The latest snapshot's nodes as berths, with how long each makes a job wait. Starts zeroed, and
 * outlives the snapshot. Nodes past SX_MAX_NODE_GROUPS sorts are left out. */
struct sx_node_groups {
    struct sx_node_group items[SX_MAX_NODE_GROUPS];
    int model_types[SX_MAX_NODE_GROUPS];
    int count;
    int64_t types_hash;   /* a hash of the types, which changes when they do */
    int64_t snapshot_seq; /* the number of the one that they are from */
    struct sx_strtab texts;
};

/* Brings them up to date. Returns 0, or -1 (ENOMEM) with none left. */
int sx_node_groups_update(struct sx_node_groups *groups, struct sx_daemon *daemon);
void sx_node_groups_clear(struct sx_node_groups *groups);

/* A type's name as struct sx_node_group holds it. */
int64_t sx_node_groups_type_key(const char *type);

#endif
