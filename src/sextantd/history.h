#ifndef SEXTANT_SEXTANTD_HISTORY_H
#define SEXTANT_SEXTANTD_HISTORY_H

#include "sextantd/daemon.h"

/* The record of jobs that have ended, and the model's lessons from it. Failures return -1. */

struct sx_history_entry {
    struct sx_job_end ending;
    double size;        /* of its input, or NaN */
    double node_effect; /* NaN to have it worked out */
    double counted;     /* what a run that was cut short was taken for; see struct sx_observation */
    double seen;        /* from when it ages */
    bool unscored;
    bool recovered; /* it came from accounting, which does not know its script */
    bool news;      /* the model has yet to learn of it */
};

/* SQL: the row is of a run that was stopped within its first second, and :end is of a later one. */
#define SX_HISTORY_SUPERSEDED                                                                      \
    "(end < start + 1 AND end < :end AND state NOT IN ('COMPLETED', 'TIMEOUT'))"

/* Teaches the model what the database holds, and counts it. */
int sx_history_load(struct sx_daemon *daemon, struct sx_error *err);
int sx_history_count(struct sx_daemon *daemon, struct sx_error *err);

/* A run that has just ended, with its input's size. */
struct sx_history_entry sx_history_run(struct sx_daemon *daemon, const struct sx_job_end *ending);

/* Stores those of the runs that are new, all or none, and only then teaches them. So a run counts
 * once, however often it comes. Returns their number. */
int sx_history_add(struct sx_daemon *daemon, struct sx_history_entry *runs, int count,
                   struct sx_error *err);

#endif
