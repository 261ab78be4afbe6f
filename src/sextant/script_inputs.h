#ifndef SEXTANT_SEXTANT_SCRIPT_INPUTS_H
#define SEXTANT_SEXTANT_SCRIPT_INPUTS_H

#include "common/json.h"
#include "job/sbatch_script.h"

/* Looks for the script's inputs as sbatch would, and adds them to the message. Makes the hashes of
 * its kind those that a job with such inputs gets. */
void sx_script_inputs_write(struct sx_sbatch_script *script, const struct sx_sbatch_call *call,
                            json_object *message);

#endif
