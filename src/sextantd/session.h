#ifndef SEXTANT_SEXTANTD_SESSION_H
#define SEXTANT_SEXTANTD_SESSION_H

#include "sextantd/daemon.h"
#include "sextantd/seats.h"

/* Takes over a new connection. Its own thread authenticates the peer, and answers its requests
 * until it leaves or breaks a rule. */
void sx_session_begin(struct sx_daemon *daemon, struct sx_seats *seats, int fd);

/* That thread's work, for sx_seats_create(). */
void sx_session_serve(struct sx_seat *seat, int fd, void *daemon);

#endif
