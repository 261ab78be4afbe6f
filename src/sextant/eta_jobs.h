#ifndef SEXTANT_COMMAND_ETA_JOBS_H
#define SEXTANT_COMMAND_ETA_JOBS_H

#include "proto/client.h"

/* `sextant eta` for the user's own jobs, whatever pipelines they are in. The caller owns the
 * results.
 */

/* All that are pending or running, in "jobs", by id. NULL on failure. */
json_object *sx_eta_jobs_all(struct sx_error *err);

/* The answer for a pending job that the daemon's snapshot leaves out; NULL if it is no such job. */
json_object *sx_eta_jobs_unlisted(int64_t id);

#endif
