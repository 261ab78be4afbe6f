#ifndef SEXTANT_SEXTANTD_SERVER_H
#define SEXTANT_SEXTANTD_SERVER_H

#include "sextantd/daemon.h"

/* Listens on the local socket, for slurmctld, and on TCP, for commands, and gives each connection
 * a thread. Once stop_fd is readable, it sets daemon->stopping, and returns 0 when those threads
 * are done. Returns -1 if it cannot listen. */
int sx_server_run(struct sx_daemon *daemon, int stop_fd, struct sx_error *err);

#endif
