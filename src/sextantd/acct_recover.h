#ifndef SEXTANT_SEXTANTD_ACCT_RECOVER_H
#define SEXTANT_SEXTANTD_ACCT_RECOVER_H

#include "acct/read.h"
#include "sextantd/daemon.h"

/* Finds in accounting the jobs whose ends the daemon was not told of: slurmctld's outbox is
 * bounded, and dies with it. A sweep reads all that ended since a mark in the database. */

/* Starts zeroed. Times are on the wall clock. */
struct sx_acct_recover {
    double at, until, window; /* the sweep in hand, if at is not 0 */
    double began, due, gap;   /* the last sweep's start, and the next one's */
    double mark;              /* as the sweep found it */
    double candidate;         /* for the next mark */
    int confirmations;        /* sweeps since the candidate's */
};

/* Reads one window of time, if one is due. Call it without the lock. Returns 1 if sacct answered,
 * 0 if it was not asked, or -1. */
int sx_acct_recover_step(struct sx_acct_recover *catchup, struct sx_daemon *daemon,
                         const struct sx_acct_read_opts *opts, struct sx_error *err);

/* Has all of history_days read again. Needs the lock. Returns 0 or -1. */
int sx_acct_recover_rewind(struct sx_daemon *daemon, struct sx_error *err);

#endif
