#ifndef SEXTANT_SEXTANTD_RPC_H
#define SEXTANT_SEXTANTD_RPC_H

#include "sextantd/daemon.h"

/* What a worker does with the text of a message. The caller owns the answer. */

/* Checks a greeting with munged. Returns 0 with rpc->uid and rpc->admin set, or -1. */
int sx_rpc_authenticate(struct sx_rpc *rpc, const char *text, json_object **answer);

/* Runs a request's handler, under the lock. If that defers it, rpc->retry_s is above 0, and there
 * is no answer. */
json_object *sx_rpc_answer(struct sx_rpc *rpc, const char *text);

#endif
