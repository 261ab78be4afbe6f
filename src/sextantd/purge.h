#ifndef SEXTANT_SEXTANTD_PURGE_H
#define SEXTANT_SEXTANTD_PURGE_H

#include "sextantd/daemon.h"

/* Deletes a little of what is older than history_days, from the database and from the model.
 * Needs the daemon's lock. Returns the number of rows, or -1. */
int sx_purge_step(struct sx_daemon *daemon, struct sx_error *err);

/* What was stored before this time is too old. */
double sx_purge_cutoff(const struct sx_daemon *daemon);

#endif
