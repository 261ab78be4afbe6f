#ifndef SEXTANT_STORE_STORE_H
#define SEXTANT_STORE_STORE_H

#include <stdint.h>

#include "common/fields.h"

/* The daemon's SQLite database. Not thread-safe. Failures return -1 or NULL, and fill err. */
struct sx_store;

/* Opens the file, or creates it, and brings its schema up to date. The caller owns the result.
 *   EBADMSG  the file is damaged, or is no database
 *   ENOTSUP  a newer release wrote it; it is left untouched */
struct sx_store *sx_store_open(const char *path, struct sx_error *err);
void sx_store_close(struct sx_store *store);

/* The last failure, until a transaction has stored something since; or NULL. */
const char *sx_store_fault(const struct sx_store *store);

/* Whether a statement has met damage; see store/salvage.h. */
bool sx_store_is_damaged(const struct sx_store *store);

/* A statement. Its parameters are written :name, and take the record's fields of those names. */
struct sx_query {
    const char *sql; /* a literal: its address finds the prepared statement */
    const struct sx_field *fields;
    const void *record;
};

/* Runs a statement that gives no rows. Returns the number of rows that it changed. */
int sx_store_run(struct sx_store *store, struct sx_query query, struct sx_error *err);

/* Reads each row into *row, by the columns' names, and then calls visit, which may be NULL. Text
 * lasts until visit returns, and visit stops the query by returning -1.
 * Returns the number of rows. */
int sx_store_each(struct sx_store *store, struct sx_query query, const struct sx_field *fields,
                  void *row, int (*visit)(void *row, void *context), void *context,
                  struct sx_error *err);

/* A transaction. sx_store_end() commits if rc is not negative, and otherwise rolls back. */
int sx_store_begin(struct sx_store *store, struct sx_error *err);
int sx_store_end(struct sx_store *store, int rc, struct sx_error *err);

#endif
