#ifndef SEXTANT_SEXTANT_SBATCH_SCRIPT_H
#define SEXTANT_SEXTANT_SBATCH_SCRIPT_H

#include "sextant/advice_print.h"

/* Adds to a request the kind of job that sbatch would make of the query's script, and what its
 * #SBATCH lines ask for. Returns 0 or -1. */
int sx_sbatch_describe_script(const struct sx_job_args *query, json_object *request,
                              struct sx_error *err);

#endif
