#ifndef SEXTANT_RULES_BACKOFF_H
#define SEXTANT_RULES_BACKOFF_H

#include <stdbool.h>
#include <stdint.h>

/* A table of jobs, by the id that users see, that are left to Slurm for now because it did not
 * start a task where the plan wanted it: for a limit, say, or to keep the node for a job of higher
 * priority. A job is managed again once Slurm has started one of its tasks, or after a minute.
 * NULL is the empty table. */
struct sx_backoff;

/* Without memory, nothing is added. */
void sx_backoff_add(struct sx_backoff **table, int64_t id, int64_t now);
bool sx_backoff_has(const struct sx_backoff *table, int64_t id);

/* Tells of a task that runs. If it started after the backoff, the next sweep ends that. */
void sx_backoff_note_start(struct sx_backoff *table, int64_t id, int64_t start_time);

void sx_backoff_sweep(struct sx_backoff **table, int64_t now);
void sx_backoff_clear(struct sx_backoff **table);

#endif
