#ifndef SEXTANT_STORE_QUERY_H
#define SEXTANT_STORE_QUERY_H

#include "common/fields.h"
#include "store/store.h"

/* Raw SQL, for the files of this folder alone. Failures return -1, and fill err.
 * SQL may call counts_for_time(state), which is whether sx_state_time_use() has a use for it. */

/* A statement. Its parameters are written :name, and take the record's fields of those names. */
struct sx_query {
    const char *sql; /* a literal: its address finds the prepared statement */
    const struct sx_field *fields;
    const void *record;
};

/* Runs a statement that gives no rows. Returns the number of rows that it changed. */
int sx_store_run(struct sx_store *store, struct sx_query query, struct sx_error *err);

/* Reads each row into *row, by the columns' names, and then calls visit, which may be NULL. Text
 * lasts until visit returns, and visit stops the query by returning -1 (ENOMEM).
 * Returns the number of rows. */
int sx_store_each(struct sx_store *store, struct sx_query query, const struct sx_field *fields,
                  void *row, int (*visit)(void *row, void *context), void *context,
                  struct sx_error *err);

/* Keeps sx_store_run_count() right as rows of runs are added or deleted. */
void sx_store_count_runs(struct sx_store *store, int added);

/* The keys of a table's oldest rows that were seen before :seen, few enough to delete quickly. */
#define SX_QUERY_OLDEST(table, keys)                                                               \
    "(SELECT " keys " FROM " table " WHERE seen < :seen ORDER BY seen LIMIT 100)"

#endif
