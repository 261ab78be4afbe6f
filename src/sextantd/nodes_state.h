#ifndef SEXTANT_SEXTANTD_NODES_STATE_H
#define SEXTANT_SEXTANTD_NODES_STATE_H

#include "common/hashtab.h"
#include "nodes/type_config.h"
#include "nodes/types.h"
#include "sextantd/nodes.h"

/* What the files of the nodes' part share. */

struct sx_known_node {
    UT_hash_handle hh;
    const char *override; /* the admin's name for its type, or NULL */
    bool probed;
    struct sx_probe probe;
    int part; /* see struct sx_probed_node */
    char name[];
};

/* One of the snapshot's types. */
struct sx_node_type {
    const char *label;
    const struct sx_known_node *first; /* of its nodes */
    int host;                          /* that node's number */
    double price;
    int rule; /* that gave the price, or -1 */
};

struct sx_node_registry {
    struct sx_type_config rules;
    struct sx_known_node *known;
    struct sx_strtab strings; /* last as long as the daemon */

    /* Of the snapshot. They are worked out again only if the hosts, or their probes, change. */
    uint64_t signature;
    int host_count;
    const char **described; /* by host */
    struct sx_strtab keys, labels;
    struct sx_node_type *types; /* by the number of the key */
};

/* These add what is new. NULL means ENOMEM. */
struct sx_known_node *sx_nodes_find(struct sx_node_registry *nodes, const char *name);
const char *sx_nodes_keep(struct sx_strtab *strings, const char *text);

int sx_nodes_load_probes(struct sx_daemon *daemon, struct sx_error *err);
int sx_handle_probe(struct sx_rpc *rpc);
int sx_handle_nodes(struct sx_rpc *rpc);

#endif
