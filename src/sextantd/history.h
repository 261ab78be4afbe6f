#ifndef SEXTANT_HISTORY_H
#define SEXTANT_HISTORY_H

#include "sextantd/daemon.h"

/* The record of jobs that have ended, and the model's lessons from it. These return 0 or -1. */

/* Teaches the model what the database holds. */
int sx_history_load(struct sx_daemon *daemon, struct sx_error *err);

/* Deletes some of what is older than history_days. Call it from time to time. */
int sx_history_age(struct sx_daemon *daemon, struct sx_error *err);

#endif
