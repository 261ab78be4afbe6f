#ifndef SEXTANT_SEXTANTD_ADVICE_H
#define SEXTANT_SEXTANTD_ADVICE_H

#include "sextantd/advice_groups.h"
#include "sextantd/advice_requests.h"

/* Keeps the job_submit plugin supplied with dossiers, and answers `predict` and `advise`. */

/* The berths, up to date. NULL on failure. */
const struct sx_node_groups *sx_advice_groups(struct sx_daemon *daemon, struct sx_error *err);

/* What the latest jobs asked for. The first waits a moment for those that were just submitted, and
 * lets go of the lock meanwhile. */
void sx_advice_await_requests(struct sx_rpc *rpc);
const struct sx_request_log *sx_advice_requests(const struct sx_daemon *daemon);

/* Something more is known of this job's runs. */
void sx_advice_touch(struct sx_daemon *daemon, int64_t id);

int sx_handle_advise(struct sx_rpc *rpc);

#endif
