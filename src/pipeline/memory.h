#ifndef SEXTANT_MEMORY_H
#define SEXTANT_MEMORY_H

#include "pipeline/waiting.h"

/* What the last plans said of each task, so that the next ones can start from there.
 * Starts zeroed. */
struct sx_memory {
    struct sx_recollection *items;
    int count;
    struct sx_waits waits;
};

/* Adds a plan that was made at the given time. Returns 0, or -1 (ENOMEM). */
int sx_memory_add(struct sx_memory *memory, const struct sx_outlook *outlook,
                  const struct sx_timetable *table, double now);

/* Replaces what memory holds by what newer holds, and leaves newer empty. */
void sx_memory_replace(struct sx_memory *memory, struct sx_memory *newer);

/* Precedents for an outlook's tasks, which the caller frees. NULL means ENOMEM. */
struct sx_precedent *sx_memory_recall(const struct sx_memory *memory,
                                      const struct sx_outlook *outlook, int host_count);

void sx_memory_clear(struct sx_memory *memory);

#endif
