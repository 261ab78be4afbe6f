#ifndef SEXTANT_SEXTANT_PARTITION_LIMITS_H
#define SEXTANT_SEXTANT_PARTITION_LIMITS_H

#include "advice/node_group.h"

/* Completes a script's wish as slurmctld would, from what scontrol says of the partitions: the
 * default one, whose name is written to the buffer, and their default and highest limits. If Slurm
 * cannot be asked, the wish is marked as restricted. */
void sx_partition_limits_apply(struct sx_job_request *request, bool has_time, bool has_memory,
                               char *buffer, size_t size);

#endif
