#ifndef SEXTANT_JOB_SUBMIT_PREFER_H
#define SEXTANT_JOB_SUBMIT_PREFER_H

#include "advice/ranking.h"
#include "plugins/job_submit/submit_request.h"

/* Sends a job towards a node type without tying it there: by --prefer, or by keeping only one of
 * the partitions that the user named. */

/* In the control environment of a job whose --prefer is Sextant's, with that value. */
#define SX_PREFER_TAG "SEXTANT_PREFER"

/* Whether the job can be sent there now, at no risk. The context is its struct sx_submit_request.
 */
sx_candidate_filter sx_prefer_is_safe;

/* For a target that is safe. The request follows the change to the job. */
void sx_prefer_apply(struct sx_submit_request *submit, const struct sx_ranking *ranking,
                     const struct sx_candidate *target);

/* A preference stands in for the constraint, so Sextant's must go when the job is changed. */
void sx_prefer_undo(const job_record_t *job, job_desc_msg_t *change);

/* Takes over an entry for the job's control environment. */
void sx_prefer_attach(job_desc_msg_t *job, char *entry);

#endif
