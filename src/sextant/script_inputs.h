#ifndef SEXTANT_SEXTANT_SCRIPT_INPUTS_H
#define SEXTANT_SEXTANT_SCRIPT_INPUTS_H

#include "job/sbatch_script.h"

/* Looks for the script's inputs as sbatch would, and makes the hashes of its kind those that a job
 * with such inputs gets. */
void sx_script_inputs_sign(struct sx_sbatch_script *script, const struct sx_sbatch_call *call);

#endif
