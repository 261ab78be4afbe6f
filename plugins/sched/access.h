#ifndef SEXTANT_ACCESS_H
#define SEXTANT_ACCESS_H

#include "plugins/common/compat.h"

/* Which jobs a plan may steer, and where they may run. These need slurmctld's locks, and a job
 * that is pending and bears no lease or pin. */

/* Whether the job takes one node, and asks for nothing that a plan could get in the way of.
 * It does not walk a Slurm list. */
bool sx_access_is_simple(const job_record_t *job);

/* Fills a row of access (see SX_ACCESS_NOW), a character for each node and a final zero.
 * False if the job turns out not to be one to steer. */
bool sx_access_row(job_record_t *job, char *row);

/* Text that is equal for jobs whose rows are. False if it does not fit. */
bool sx_access_signature(const job_record_t *job, char *text, size_t size);

/* Whether the job gets its nodes to itself. */
bool sx_access_is_exclusive(const job_record_t *job);

/* The job's GPUs on each of its nodes, or -1 if it asks for other generic resources too. */
int sx_access_gpus(const job_record_t *job);

#endif
