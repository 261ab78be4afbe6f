#ifndef SEXTANT_ACCT_WORKFLOW_RUNS_H
#define SEXTANT_ACCT_WORKFLOW_RUNS_H

#include "acct/jobs.h"

/* Finds the runs of workflow engines, and the loops, among accounting records. */

/* The jobs of one rule or process in a run, or those of a loop. */
struct sx_acct_run_step {
    const char *name;
    const struct sx_acct_job *first; /* of its run, which goes by that job's id */
    const struct sx_acct_job **jobs; /* by id */
    int count;
};

struct sx_acct_runs {
    struct sx_acct_run_step *steps; /* by run, and then by their first job */
    int step_count;
    const struct sx_acct_job **jobs; /* private */
};

/* The result points into the jobs. Returns 0, or -1 (ENOMEM). Clear it in either case. */
int sx_acct_runs_find(struct sx_acct_runs *runs, const struct sx_acct_jobs *jobs);
void sx_acct_runs_clear(struct sx_acct_runs *runs);

/* Whether the step has a job that is not comparison_only. */
bool sx_acct_run_step_is_asked(const struct sx_acct_run_step *step);

/* Where a job of a run is not comparison_only, none is any longer. Returns 0, or -1 (ENOMEM). */
int sx_acct_runs_ask_whole(struct sx_acct_jobs *jobs);

#endif
