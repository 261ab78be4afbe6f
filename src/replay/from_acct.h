#ifndef SEXTANT_REPLAY_FROM_ACCT_H
#define SEXTANT_REPLAY_FROM_ACCT_H

#include "acct/jobs.h"
#include "replay/job_log.h"

/* Adds accounting's jobs to a log, with their earlier records if those were kept. The log copies
 * what it needs. Returns 0, or -1 (ENOMEM). */
int sx_job_log_add_acct(struct sx_job_log *log, const struct sx_acct_jobs *jobs);

#endif
