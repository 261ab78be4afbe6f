#ifndef SEXTANT_SEXTANTD_RPC_ADVICE_H
#define SEXTANT_SEXTANTD_RPC_ADVICE_H

#include "sextantd/daemon.h"

/* More is known of this job's runs, so the job_submit plugin needs their profiles anew. Call it
 * with the lock held. */
void sx_advice_touch(struct sx_daemon *daemon, int64_t id);

#endif
