#ifndef SEXTANT_PLUGINS_JOB_SUBMIT_GROUP_H
#define SEXTANT_PLUGINS_JOB_SUBMIT_GROUP_H

#include "job/job_key.h"
#include "plugins/common/compat.h"

/* sx_grouper_add() for a job that is being submitted. It also gives a workflow engine's job its
 * SX_STEP_TAG. Thread-safe. */
double sx_group_submission(job_desc_msg_t *job, struct sx_job_key *key);

#endif
