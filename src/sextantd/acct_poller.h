#ifndef SEXTANT_SEXTANTD_ACCT_POLLER_H
#define SEXTANT_SEXTANTD_ACCT_POLLER_H

#include "acct/sacct.h"
#include "acct/sweep.h"
#include "score/score.h"
#include "sextantd/daemon.h"

/* The state of sx_acct_module, which polls sacct. Only its background function writes to it. */
struct sx_acct_poller {
    struct sx_scorer scorer;
    struct sx_sweep sweep;
    struct sx_acct_read_opts opts;
    _Atomic pid_t child; /* the command that it waits for, or 0 */
    double last_failure; /* or the start */
    double pause_s;

    /* Under the daemon's lock. */
    struct sx_error fault; /* empty while sacct answers */
    int64_t recovered;
};

/* One adds the runs that the daemon missed in a window of time, if one is due. The other scores a
 * batch of finished jobs, and diagnoses its arrays. They take the lock for short steps, and return
 * 1 if sacct answered, 0 if it was not asked, or -1. */
int sx_acct_recover(struct sx_daemon *daemon, struct sx_error *err);
int sx_acct_score(struct sx_daemon *daemon, struct sx_error *err);

#endif
