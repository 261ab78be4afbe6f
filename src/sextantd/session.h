#ifndef SEXTANT_SESSION_H
#define SEXTANT_SESSION_H

#include "sextantd/daemon.h"

/* Authenticates the peer, and answers its requests until it leaves or breaks a rule.
 * It does not close the descriptor. */
void sx_session_serve(struct sx_daemon *daemon, int fd, bool local);

#endif
