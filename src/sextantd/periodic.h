#ifndef SEXTANT_SEXTANTD_PERIODIC_H
#define SEXTANT_SEXTANTD_PERIODIC_H

#include "sextantd/server.h"

/* Runs the modules' periodic and background functions. Returns 0 or -1; stop them in either case,
 * once the daemon is stopping and no handler is running. */
int sx_periodic_start(struct sx_server *server, struct sx_error *err);
void sx_periodic_stop(struct sx_daemon *daemon);

#endif
