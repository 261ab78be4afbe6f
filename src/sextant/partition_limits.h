#ifndef SEXTANT_SEXTANT_PARTITION_LIMITS_H
#define SEXTANT_SEXTANT_PARTITION_LIMITS_H

#include "job/sbatch_script.h"

/* Completes a script's request as slurmctld would, from what scontrol says of the partitions: the
 * default one, whose name is written to the buffer, and their default and highest limits. If Slurm
 * cannot be asked, the request is marked as restricted. */
void sx_partition_limits_apply(struct sx_sbatch_script *script, char *buffer, size_t size);

#endif
