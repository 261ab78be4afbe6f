#ifndef SEXTANT_JOB_SUBMIT_SUBMIT_REQUEST_H
#define SEXTANT_JOB_SUBMIT_SUBMIT_REQUEST_H

#include "common/token.h"
#include "job/request.h"
#include "plugins/common/compat.h"

/* A job that is being submitted, and its request with its partition's defaults. */
struct sx_submit_request {
    job_desc_msg_t *job;
    struct sx_job_request request;
    int tasks;
    bool complete;   /* nothing but the request decides which nodes suit the job */
    bool starts_now; /* it is not held, and has no begin time: room that is there now will do */
    char gpu_model[64];
};

/* The result points into the job, into itself and into Slurm's partitions. */
void sx_submit_request_read(struct sx_submit_request *submit, job_desc_msg_t *job);

/* Whether the job names a partition, a reservation or a job that Slurm does not have, and so may
 * be refused. Slurm has other grounds too, which only the SPANK plugin can keep advice out of. */
bool sx_submit_request_is_invalid(const job_desc_msg_t *job);

/* The partition of that name, or NULL. */
const part_record_t *sx_submit_request_partition(struct sx_token name);

#endif
