#ifndef SEXTANT_SEXTANTD_INPUTS_H
#define SEXTANT_SEXTANTD_INPUTS_H

#include "sextantd/daemon.h"

/* The sizes that users gave with --sextant-input. Each user's count for that user alone. */

/* Stores a report of type "inputs". Returns 0 or -1. */
int sx_inputs_add(struct sx_daemon *daemon, const json_object *report, struct sx_error *err);

/* The sizes with that key, or NULL. They last until sx_inputs_sweep(). */
const struct sx_input_sizes *sx_inputs_find(struct sx_daemon *daemon, int64_t uid, int64_t inputs);

/* Drops from memory what has not been asked for since the last sweep, or everything. */
void sx_inputs_sweep(struct sx_daemon *daemon, bool everything);

#endif
