#ifndef SEXTANT_REPLAY_SWF_H
#define SEXTANT_REPLAY_SWF_H

#include "acct/read.h"
#include "replay/job_log.h"

/* The reader of the Standard Workload Format of the Parallel Workloads Archive. */

/* Whether the text that comes next is SWF, and not sacct's. It takes none of it. Returns 1, 0 or
 * -1. */
int sx_swf_detect(struct sx_linereader *lines, struct sx_error *err);

/* Adds the jobs. Of the options, it follows those for bad rows. Returns 0, or -1 with the line in
 * err. */
int sx_swf_read(struct sx_job_log *log, struct sx_linereader *lines,
                const struct sx_acct_read_opts *opts, struct sx_error *err);

#endif
