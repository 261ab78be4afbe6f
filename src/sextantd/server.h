#ifndef SEXTANT_SERVER_H
#define SEXTANT_SERVER_H

#include "sextantd/daemon.h"

/* Listens on the local socket, for slurmctld, and on TCP, for commands, and gives each connection
 * a thread. Returns 0 once stop_fd is readable and those threads are done, or -1 if it cannot
 * listen. chore runs about once a minute, under the daemon's lock. */
int sx_server_run(struct sx_daemon *daemon, int stop_fd, void (*chore)(struct sx_daemon *),
                  struct sx_error *err);

#endif
