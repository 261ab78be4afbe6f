#ifndef SEXTANT_JOB_SUBMIT_INPUTS_H
#define SEXTANT_JOB_SUBMIT_INPUTS_H

#include "job/kind.h"
#include "plugins/common/compat.h"

/* Sends the daemon the inputs that sbatch found, which may be NULL, with the keys of those of the
 * jobs that this one depends on. Makes the kind's exact hashes differ for inputs of other sizes,
 * the parents' included. Returns the key that the job keeps, or 0. Needs the job read lock. */
int64_t sx_submit_inputs_pass_on(const job_desc_msg_t *job, const char *found,
                                 struct sx_kind *kind);

#endif
