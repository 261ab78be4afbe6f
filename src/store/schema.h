#ifndef SEXTANT_STORE_SCHEMA_H
#define SEXTANT_STORE_SCHEMA_H

/* Script N takes a database from version N to version N + 1; SQLite's user_version holds the
 * version. A released script never changes: add another. NULL ends the list. */
extern const char *const sx_schema_migrations[];

#endif
