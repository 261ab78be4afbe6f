#ifndef SEXTANT_STORE_PURGE_H
#define SEXTANT_STORE_PURGE_H

#include "store/store.h"

/* Deletes some of the rows that were seen before the cutoff, from all tables but those of `sextant
 * balance`. Returns their number, or -1. For each kind that loses runs, it passes to forget how
 * many runs that count are left, up to the model's limit. */
int sx_store_purge(struct sx_store *store, double cutoff,
                   void (*forget)(void *context, int64_t uid, int64_t kind, int left),
                   void *context, struct sx_error *err);

#endif
