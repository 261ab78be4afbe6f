#ifndef SEXTANT_STORE_TRIALS_H
#define SEXTANT_STORE_TRIALS_H

#include "store/store.h"

/* The table of explorations: jobs that apply mode has sent to a node type which their kind had not
 * run on. Failures return -1, and fill err. */

int sx_store_add_exploration(struct sx_store *store, int64_t uid, int64_t kind, double now,
                             struct sx_error *err);
int sx_store_count_explorations(struct sx_store *store, int64_t uid, int64_t kind,
                                struct sx_error *err);

#endif
