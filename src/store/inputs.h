#ifndef SEXTANT_STORE_INPUTS_H
#define SEXTANT_STORE_INPUTS_H

#include "store/store.h"

/* The table of jobs' inputs, by user and key. */

/* Stores the text that sx_input_set_encode() made. Of a user's long texts, the latest 1,000 are
 * kept. */
int sx_store_add_input_sizes(struct sx_store *store, int64_t uid, int64_t inputs,
                             const char *encoded, double now, struct sx_error *err);

/* Fills sizes that start zeroed. The caller frees their items in either case. False if there are
 * none, or on failure. */
bool sx_store_find_input_sizes(struct sx_store *store, int64_t uid, int64_t inputs,
                               struct sx_input_set *set);

#endif
