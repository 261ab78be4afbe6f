#ifndef SEXTANT_JOB_SUBMIT_PREFER_H
#define SEXTANT_JOB_SUBMIT_PREFER_H

#include "advice/ranking.h"
#include "plugins/job_submit/submit_request.h"

/* Sends a job towards a node type without binding it: by a preferred feature, or by the order of
 * the partitions that the user named. */

/* In the control environment of a job whose --prefer is Sextant's, with that value. */
#define SX_PREFER_TAG "SEXTANT_PREFER"

/* Whether the job can be sent there now, at no risk. The context is its struct sx_submit_request.
 */
sx_candidate_filter sx_prefer_reaches;

/* Whether the target beats another type on which the job could start now. */
bool sx_prefer_helps(const struct sx_ranking *ranking, const struct sx_candidate *target);

/* For a target that it reaches. The request follows the change. */
void sx_prefer_apply(job_desc_msg_t *job, const struct sx_ranking *ranking,
                     const struct sx_candidate *target, struct sx_submit_request *request);

/* A preference stands in for the constraint, so Sextant's must go when the job is changed. */
void sx_prefer_undo(const job_record_t *job, job_desc_msg_t *change);

/* Takes over an entry for the job's control environment. */
void sx_prefer_attach(job_desc_msg_t *job, char *entry);

#endif
