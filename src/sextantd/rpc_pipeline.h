#ifndef SEXTANT_SEXTANTD_RPC_PIPELINE_H
#define SEXTANT_SEXTANTD_RPC_PIPELINE_H

#include "engine/pipeline_lookup.h"
#include "sextantd/daemon.h"

/* A job may just have been submitted, so this defers the request for a moment, until a snapshot is
 * newer than it. Returns 0, or -1 for the handler to pass on; see sx_rpc_defer(). */
int sx_rpc_await_snapshot(struct sx_rpc *rpc);

/* Does that, and finds the pipeline of the request's "job", for its owner or an admin. Clear the
 * lookup in either case. */
int sx_rpc_find_pipeline(struct sx_rpc *rpc, struct sx_pipeline_lookup *lookup);

#endif
