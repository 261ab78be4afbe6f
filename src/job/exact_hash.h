#ifndef SEXTANT_JOB_EXACT_HASH_H
#define SEXTANT_JOB_EXACT_HASH_H

#include "job/kind.h"

/* Adds to a hash what decides a job's work besides its name and commands: its interpreter,
 * arguments, folder, request and environment. The job has a script. The plugin and the command
 * must come to the same hash, though Slurm words a request differently from the user. */
uint64_t sx_exact_hash(uint64_t hash, const struct sx_submission *job);

/* Adds the job's CPUs and generic resources alone. */
uint64_t sx_exact_hash_of_size(uint64_t hash, const struct sx_submission *job);

#endif
