#ifndef SEXTANT_SEXTANTD_QUOTA_H
#define SEXTANT_SEXTANTD_QUOTA_H

#include "sextantd/daemon.h"

/* What each user may ask of the daemon; doc/trust.md states the limits. These are thread-safe, and
 * are called without the daemon's lock. slurmctld's calls have no quota, and always pass. */

/* Counts a connection of call->uid's, and sets call->quota. Returns 0, or -1 with call->err. */
int sx_quota_open(struct sx_rpc *rpc);
void sx_quota_close(struct sx_rpc *rpc);

/* Waits until the user's requests in hand leave room for one of so many bytes; and gives it back.
 */
void sx_quota_reserve(struct sx_rpc *rpc, size_t bytes);
void sx_quota_release(struct sx_rpc *rpc, size_t bytes);

/* Counts a request, and waits for its turn. Returns 0 with the daemon's lock held, or -1 with
 * call->err (EBUSY). The request is in hand until sx_quota_release(). */
int sx_quota_enter(struct sx_rpc *rpc, bool frequent);

/* Forgets the users who have no connection and no debt, or all once no thread is left. */
void sx_quota_sweep(bool everyone);

#endif
