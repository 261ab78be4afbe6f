#ifndef SEXTANT_INPUTS_STATED_H
#define SEXTANT_INPUTS_STATED_H

#include "common/error.h"
#include "inputs/file_system.h"
#include "job/input_sizes.h"

/* The value of --sextant-input, and the job that it is for. */
struct sx_stated_inputs {
    const char *pattern;
    const char *folder; /* absolute */
    const char *array;  /* the value of --array, or NULL */
};

/* Measures the inputs that the user named; sextant(1) has the forms. *missing receives how many
 * rows name no file. The caller frees sizes->items in either case. Returns 0, or -1 if it found no
 * input. */
int sx_inputs_measure_stated(const struct sx_stated_inputs *stated,
                             const struct sx_file_system *system, struct sx_input_sizes *sizes,
                             int *missing, struct sx_error *err);

#endif
