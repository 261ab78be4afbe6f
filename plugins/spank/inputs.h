#ifndef SEXTANT_SPANK_INPUTS_H
#define SEXTANT_SPANK_INPUTS_H

#include <slurm/spank.h>
#include <stdbool.h>

/* The plugin's search for a job's inputs, in sbatch. Whatever fails costs the job its sizes, and
 * nothing more. */

/* Before sbatch reads a script from stdin: copies what is there, and takes none of it. */
void sx_spank_inputs_peek(void);

/* Once sbatch has read its options. The pattern is that of --sextant-input, or NULL. */
void sx_spank_inputs_pass(spank_t spank, const char *pattern, bool finds, bool may_print);

#endif
