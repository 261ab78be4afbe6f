#ifndef SEXTANT_JOB_SUBMIT_ADVICE_H
#define SEXTANT_JOB_SUBMIT_ADVICE_H

#include "job/kind.h"
#include "plugins/common/hints.h"
#include "plugins/job_submit/submit_request.h"

/* Sextant's own options of sbatch. */
struct sx_submit_opts {
    int mode;                  /* an enum sx_submit_mode, or -1 for the site's */
    int runtime_s, deadline_s; /* or 0 */
    char *sizes;               /* see job/input_sizes.h; or NULL */
    char *kind;                /* the name that the user gives it, or NULL */
    char *function;            /* that submitit submits, or NULL */
    enum sx_print print;
};

/* Adds advice to the message if it is to be printed, and in apply mode makes the job prefer a node
 * type. It waits for nothing. Returns whether the job is an exploration. */
bool sx_advice_give(struct sx_submit_request *submit, const struct sx_kind *kind,
                    const struct sx_submit_opts *opts, char **message);

#endif
