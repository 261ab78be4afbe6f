#ifndef SEXTANT_SEXTANTD_ACCT_POLLER_H
#define SEXTANT_SEXTANTD_ACCT_POLLER_H

#include "sextantd/daemon.h"

/* A thread that fetches the accounting records of jobs that have ended, in batches, scores the
 * jobs, and diagnoses the arrays. It also catches up on jobs that the daemon missed. */
struct sx_acct_poller;

/* The caller owns the result. NULL on failure, such as a faulty model. */
struct sx_acct_poller *sx_acct_poller_start(struct sx_daemon *daemon, struct sx_error *err);

/* Accepts NULL. Call it once the daemon is stopping, without its lock. */
void sx_acct_poller_stop(struct sx_acct_poller *keeper);

#endif
