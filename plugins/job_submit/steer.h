#ifndef SEXTANT_SUBMIT_STEER_H
#define SEXTANT_SUBMIT_STEER_H

#include "counsel/ruling.h"
#include "plugins/job_submit/request.h"

/* Sends a job towards a node type without binding it: by a preferred feature, or by the order of
 * the partitions that the user named. */

/* In the control environment of a job whose --prefer is Sextant's, with that value. */
#define SX_STEERED "SEXTANT_PREFER"

/* Whether the job can be sent there now, at no risk. The context is its struct sx_request. */
sx_reachable sx_steer_reaches;

/* Whether the target beats another type on which the job could start now. */
bool sx_steer_helps(const struct sx_ruling *ruling, const struct sx_option *target);

/* For a target that it reaches. The request follows the change. */
void sx_steer_apply(job_desc_msg_t *job, const struct sx_ruling *ruling,
                    const struct sx_option *target, struct sx_request *request);

/* A preference stands in for the constraint, so Sextant's must go when the job is changed. */
void sx_steer_undo(const job_record_t *job, job_desc_msg_t *change);

/* Takes over an entry for the job's control environment. */
void sx_steer_attach(job_desc_msg_t *job, char *entry);

#endif
