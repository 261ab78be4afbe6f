#ifndef SEXTANT_ACCT_SACCT_H
#define SEXTANT_ACCT_SACCT_H

#include "acct/read.h"

/* Runs sacct with these further arguments, which end with NULL, and adds the jobs that it prints.
 * Returns 0, or -1 with sacct's own message in err. */
int sx_sacct_run(struct sx_acct_jobs *jobs, const char *const *arguments,
                 const struct sx_acct_read_opts *opts, struct sx_error *err);

/* The same for every user's jobs that ended between two times, or just before. Each attempt of a
 * requeued job is a job of its own, and none has its usage. */
int sx_sacct_ended(struct sx_acct_jobs *jobs, double from, double to,
                   const struct sx_acct_read_opts *opts, struct sx_error *err);

/* Writes a score to a finished job's AdminComment, through sacctmgr, as nothing else reaches its
 * record. Does nothing if the job has a comment, or if the score is NaN. Returns 0 or -1. */
int sx_sacct_write_score(const struct sx_acct_job *job, double score,
                         const struct sx_acct_read_opts *opts, struct sx_error *err);

#endif
