#ifndef SEXTANT_STORE_SWITCHES_H
#define SEXTANT_STORE_SWITCHES_H

#include "store/store.h"

/* The table of one row that says whether the admin has paused Sextant. */

/* Returns 1 if so, 0 if not, or -1. */
int sx_store_is_paused(struct sx_store *store, struct sx_error *err);

int sx_store_set_paused(struct sx_store *store, bool paused, struct sx_error *err);

#endif
