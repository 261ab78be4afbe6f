#ifndef SEXTANT_WAITING_H
#define SEXTANT_WAITING_H

#include "pipeline/outlook.h"
#include "plan/timetable.h"

/* When a task may wait for a better host, beside one that has room. A wrong choice among free hosts
 * costs little, but a wait can cost everything. doc/scheduling.md gives the rules and the reasons.
 */

/* One pipeline's wait. It lasts until one of its tasks starts or ends. */
struct sx_wait {
    uint64_t running; /* a hash of the pipeline's running tasks */
    double since;
    double planned; /* seconds from then until the plan's next start or end */
    double late;    /* and until one of the tasks that run is later than 19 in 20 would be */
};

/* Starts zeroed. */
struct sx_waits {
    struct sx_wait *items;
    int count;
};

/* Whether the plan's waits put nothing at risk: no other job, reservation or power saving can take
 * its hosts, or those with room, before it is over. 1 or 0; or -1 (ENOMEM). */
int sx_waiting_is_safe(const struct sx_cluster *cluster, int pipeline,
                       const struct sx_outlook *outlook, const struct sx_timetable *table);

/* The most seconds by which others' jobs may keep the host longer than the plan expects. Their
 * predicted ends are guesses, and only their time limits are facts. */
double sx_waiting_overrun(struct sx_cluster *cluster, int pipeline, int host);

/* Finds the pipeline's wait among the last round's, or begins it, and adds it to this round's. The
 * result lasts until the next call. NULL means ENOMEM. */
const struct sx_wait *sx_waits_carry(struct sx_waits *current, const struct sx_waits *last,
                                     const struct sx_outlook *outlook,
                                     const struct sx_timetable *table, double now);

/* Whether a task that would take so many seconds on a host with room may go on waiting. */
bool sx_wait_allows(const struct sx_wait *wait, double seconds, double now);

#endif
