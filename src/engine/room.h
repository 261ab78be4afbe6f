#ifndef SEXTANT_ENGINE_ROOM_H
#define SEXTANT_ENGINE_ROOM_H

#include "engine/engine.h"

/* When the latest snapshot's running jobs will leave room for a pending one, node by node. It knows
 * what the model of waits does not: constraints, memory, reservations and limits. It ignores the
 * queue. It lasts until the next cycle. */
struct sx_room {
    const struct sx_snapshot *snapshot;
    struct sx_resource_set *free, *scratch; /* by node */
    struct sx_room_release *releases;       /* in order of time */
    int release_count;
    const struct sx_job *last; /* that was asked about, and the answer */
    double last_s;
};

/* Returns 0, or -1 (ENOMEM). Clear it in either case. */
int sx_room_init(struct sx_room *room, const struct sx_engine *engine);
void sx_room_clear(struct sx_room *room); /* accepts a zeroed one */

/* In seconds, if each running job takes its median. INFINITY if the job may use no node that is up.
 */
double sx_room_wait_s(struct sx_room *room, const struct sx_job *job);

#endif
