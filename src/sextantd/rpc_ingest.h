#ifndef SEXTANT_SEXTANTD_RPC_INGEST_H
#define SEXTANT_SEXTANTD_RPC_INGEST_H

#include "job/run.h"
#include "sextantd/daemon.h"

/* Of runs for one hold of the lock, as each timeout among them takes a fit. */
enum {
    SX_MAX_INGEST_RUNS = 100
};

/* sx_engine_observe(), with what only the daemon knows of each run. Needs the lock. */
int sx_ingest_runs(struct sx_daemon *daemon, struct sx_run *runs, int count, struct sx_error *err);

#endif
