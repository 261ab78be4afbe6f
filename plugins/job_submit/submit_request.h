#ifndef SEXTANT_JOB_SUBMIT_SUBMIT_REQUEST_H
#define SEXTANT_JOB_SUBMIT_SUBMIT_REQUEST_H

#include "advice/node_group.h"
#include "plugins/common/compat.h"

/* What a job that is being submitted asks for, with its partition's defaults. */
struct sx_submit_request {
    struct sx_job_request job;
    int tasks, task_cpus;
    /* The wish is all that decides which nodes suit the job, so a berth that meets it would do. */
    bool complete;
    bool starts_now; /* it is not held, and has no begin time: room that is there now will do */
    char gpu_model[64];
};

/* The request points into the job, into itself and into Slurm's partitions. */
void sx_submit_request_read(struct sx_submit_request *request, const job_desc_msg_t *job);

/* Whether the job names a partition, a reservation or a job that Slurm does not have, and so may
 * be refused. Slurm has other grounds too, which only the SPANK plugin can keep advice out of. */
bool sx_submit_request_is_invalid(const job_desc_msg_t *job);

/* The partition of that name, or NULL. */
const part_record_t *sx_submit_request_partition(struct sx_token name);

#endif
