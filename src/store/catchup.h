#ifndef SEXTANT_STORE_CATCHUP_H
#define SEXTANT_STORE_CATCHUP_H

#include "store/store.h"

/* The table of one row, the mark: no job that ended before that time is missing from runs.
 * These return 0 or -1. */

/* It is 0 if the row is missing. */
int sx_store_read_mark(struct sx_store *store, double *mark, struct sx_error *err);

/* Changes nothing if the stored mark is below min_old, because it was rewound in the meantime. */
int sx_store_set_mark(struct sx_store *store, double mark, double min_old, struct sx_error *err);

#endif
