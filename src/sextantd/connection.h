#ifndef SEXTANT_SEXTANTD_CONNECTION_H
#define SEXTANT_SEXTANTD_CONNECTION_H

#include "sextantd/server.h"

/* Takes over the descriptor, and answers its requests one at a time. When the server is full, the
 * peer with the most connections loses its oldest, so nobody can crowd out the rest. */
void sx_connection_open(struct sx_server *server, int fd);

/* Call it once the daemon is stopping and the workers have ended. It also forgets the peers. */
void sx_connection_close_all(struct sx_server *server);

#endif
