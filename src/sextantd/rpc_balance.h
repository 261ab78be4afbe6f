#ifndef SEXTANT_SEXTANTD_RPC_BALANCE_H
#define SEXTANT_SEXTANTD_RPC_BALANCE_H

#include "sextantd/daemon.h"

/* Whether the job's tasks have shared their work. They then end together, on fast and slow nodes
 * alike, and their run times say nothing of the nodes. Needs the lock. */
bool sx_balance_shared(struct sx_daemon *daemon, int64_t uid, int64_t job);

#endif
