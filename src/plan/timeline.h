#ifndef SEXTANT_TIMELINE_H
#define SEXTANT_TIMELINE_H

#include <stdbool.h>

struct sx_load {
    int slots, gpus;
    double memory;
};

/* What is free from one moment to the next segment's. */
struct sx_segment {
    double from;
    struct sx_load free;
};

/* What one node has free, over time. Starts zeroed. */
struct sx_timeline {
    struct sx_segment *segments;
    int count, capacity;
    struct sx_load least; /* what is too little for any task counts as nothing */
    double tail;          /* when the node is last full */
    double gap;           /* no stretch with room before the tail is longer than this */
};

/* Makes the node idle at all times. Returns 0, or -1 (ENOMEM). */
int sx_timeline_reset(struct sx_timeline *line, struct sx_load capacity, struct sx_load least);

/* The first moment from ready on at which load, which must fit the idle node, is free for
 * the duration. On a very fragmented line it skips the gaps in the middle. */
double sx_timeline_find(const struct sx_timeline *line, double ready, double duration,
                        struct sx_load load);

/* Takes load from start to a later end. Returns 0, or -1 (ENOMEM). */
int sx_timeline_book(struct sx_timeline *line, double start, double end, struct sx_load load);

/* When the node becomes idle for good. */
static inline double sx_timeline_idle(const struct sx_timeline *line)
{
    return line->segments[line->count - 1].from;
}

static inline bool sx_load_covers(struct sx_load free, struct sx_load need)
{
    return free.slots >= need.slots && free.gpus >= need.gpus && free.memory >= need.memory;
}

void sx_timeline_clear(struct sx_timeline *line);

#endif
