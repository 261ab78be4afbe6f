#ifndef SEXTANT_JOB_SUBMIT_ADVICE_H
#define SEXTANT_JOB_SUBMIT_ADVICE_H

#include "job/kind.h"
#include "plugins/common/compat.h"
#include "plugins/common/hints.h"
#include "plugins/job_submit/submit_request.h"

/* What is known of a job beyond Slurm's description. */
struct sx_submit_opts {
    const struct sx_kind *kind;
    int mode;          /* an enum sx_submit_mode, or -1 for the site's */
    int deadline;      /* in seconds, or 0 */
    const char *sizes; /* see src/common/sizes.h; or NULL */
    enum sx_print print;
};

/* Adds advice to the message if it is to be printed, and in apply mode steers the job. It waits for
 * nothing. */
void sx_advice_give(job_desc_msg_t *job, struct sx_submit_request *request,
                    const struct sx_submit_opts *opts, char **message);

#endif
