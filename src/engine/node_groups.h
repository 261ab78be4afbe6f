#ifndef SEXTANT_ENGINE_NODE_GROUPS_H
#define SEXTANT_ENGINE_NODE_GROUPS_H

#include "advice/node_group.h"
#include "engine/engine.h"

/* The latest snapshot's nodes in groups, with how long each makes a job wait. Nodes that would need
 * more groups are left out. Starts zeroed, and may be copied. Its text lasts as long as the engine.
 */
struct sx_node_groups {
    struct sx_node_group items[SX_MAX_NODE_GROUPS];
    int count;
    uint64_t types_hash; /* it changes when their types do */
    int64_t cycle;       /* the number of the one that they are from */
};

/* Does nothing unless there has been a cycle since. Returns 0, or -1 (ENOMEM) with no groups. */
int sx_node_groups_update(struct sx_node_groups *groups, struct sx_engine *engine,
                          struct sx_error *err);

#endif
