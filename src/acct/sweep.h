#ifndef SEXTANT_ACCT_SWEEP_H
#define SEXTANT_ACCT_SWEEP_H

#include <stdbool.h>

/* Decides which periods of accounting to read, to find the jobs whose reports were lost:
 * slurmctld's outbox is bounded, and dies with it. The mark is a time before which no job's end is
 * missing. A sweep reads from the mark to the present, a window at a time. Times are on the wall
 * clock. */

/* Starts zeroed. */
struct sx_sweep {
    double from, to; /* the window to read next; from is 0 between sweeps */
    double until, window_s;
    double began, due, gap_s; /* the last sweep's start, and the next one's */
    double mark;              /* as the sweep found it */
    double candidate;         /* for the next mark */
    int confirmations;        /* sweeps since the candidate's */
};

struct sx_sweep_input {
    double now, mark;
    double cutoff;       /* older runs are not kept */
    double last_contact; /* when slurmctld last sent something */
    double listening_since;
    bool knows_nodes, reports_may_be_lost;
};

/* Call it between sweeps. It begins one if that is due. */
void sx_sweep_begin(struct sx_sweep *sweep, const struct sx_sweep_input *input);

/* Goes on after a window that held so many jobs; with -1 it was not read, and is tried again.
 * Returns where the mark may move to now, or 0. */
double sx_sweep_advance(struct sx_sweep *sweep, int jobs, double now);

#endif
