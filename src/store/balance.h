#ifndef SEXTANT_STORE_BALANCE_H
#define SEXTANT_STORE_BALANCE_H

#include "job/balance_row.h"

/* The tables of `sextant balance`: its sessions (crews), their workers (crew_oars), their lists
 * (crew_notes), and the speeds that they measured. Failures return -1, and fill err. */

extern const struct sx_balance_storage sx_store_balance;

/* Deletes some of the sessions that were last seen before then. */
int sx_store_balance_purge(struct sx_store *store, double before, struct sx_error *err);

int sx_store_speeds_put(struct sx_store *store, const struct sx_type_speed *speed,
                        struct sx_error *err);

/* Deletes the speeds that were seen before then, and visits each other struct sx_type_speed. */
int sx_store_speeds_load(struct sx_store *store, double since,
                         int (*visit)(void *speed, void *context), void *context,
                         struct sx_error *err);

#endif
