#ifndef SEXTANT_SEXTANTD_STARTUP_H
#define SEXTANT_SEXTANTD_STARTUP_H

#include "sextantd/daemon.h"

/* Opens the database, which is repaired if need be, the engine and the modules, and learns the
 * history. Returns 0 or -1. Unload the daemon in either case. */
int sx_daemon_load(struct sx_daemon *daemon, struct sx_error *err);
void sx_daemon_unload(struct sx_daemon *daemon);

/* Sets a damaged database aside, goes on with what could be read of it, and has the rest fetched
 * from accounting. Needs the lock, and releases it meanwhile. Returns 0, or -1 with the database as
 * it was. */
int sx_daemon_repair_store(struct sx_daemon *daemon, struct sx_error *err);

#endif
