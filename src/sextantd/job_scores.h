#ifndef SEXTANT_SEXTANTD_JOB_SCORES_H
#define SEXTANT_SEXTANTD_JOB_SCORES_H

#include "score/score.h"
#include "sextantd/daemon.h"

/* Stores the jobs' scores and the arrays' diagnoses, and teaches the model which nodes were slow.
 * The scorer takes the accounts. Needs the daemon's lock. Returns 0 or -1. */
int sx_job_scores_record(struct sx_daemon *daemon, struct sx_scorer *scorer,
                         const struct sx_acct_jobs *jobs, struct sx_error *err);

/* The type that the last snapshot gave a node, or NULL. */
const char *sx_job_scores_type_of(void *daemon, const char *node);

#endif
