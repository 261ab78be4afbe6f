#include "store/store.h"

#include <math.h>
#include <sqlite3.h>
#include <stdlib.h>
#include <string.h>

#include "common/array.h"
#include "common/error.h"
#include "store/schema.h"

enum {
    MOST_COLUMNS = 64,
    BUSY_MILLISECONDS = 200
};

struct sx_store {
    sqlite3 *db;
    struct prepared {
        const char *sql;
        sqlite3_stmt *statement;
    } * prepared;
    int prepared_count;
    struct sx_error fault; /* empty once something has been stored since */
    int changes;           /* SQLite's count of them, when the transaction began */
    bool ours, damaged;
};

static int fail(struct sx_store *store, struct sx_error *err)
{
    int code = sqlite3_errcode(store->db) & 0xff;
    int errnum = code == SQLITE_CORRUPT || code == SQLITE_NOTADB ? EBADMSG
                 : code == SQLITE_FULL                           ? ENOSPC
                                                                 : EIO;

    store->damaged |= errnum == EBADMSG;
    sx_error_set(&store->fault, errnum, "database: %s", sqlite3_errmsg(store->db));
    return sx_fail(err, errnum, "%s", store->fault.text);
}

const char *sx_store_fault(const struct sx_store *store)
{
    return *store->fault.text ? store->fault.text : NULL;
}

bool sx_store_is_damaged(const struct sx_store *store)
{
    return store->damaged;
}

static int execute(struct sx_store *store, const char *script, struct sx_error *err)
{
    return sqlite3_exec(store->db, script, NULL, NULL, NULL) == SQLITE_OK ? 0 : fail(store, err);
}

int sx_store_begin(struct sx_store *store, struct sx_error *err)
{
    store->changes = sqlite3_total_changes(store->db);
    return execute(store, "BEGIN IMMEDIATE", err);
}

int sx_store_end(struct sx_store *store, int rc, struct sx_error *err)
{
    if (rc >= 0 && execute(store, "COMMIT", err) == 0) {
        if (!store->damaged && sqlite3_total_changes(store->db) != store->changes)
            *store->fault.text = '\0';
        return 0;
    }

    int cause = errno;

    /* This fails where SQLite has rolled back by itself, as on a full disk. */
    sqlite3_exec(store->db, "ROLLBACK", NULL, NULL, NULL);
    errno = cause;
    return -1;
}

static const struct sx_field *field_named(const struct sx_field *fields, const char *name)
{
    for (; fields && fields->name; fields++)
        if (!strcmp(fields->name, name))
            return fields;
    return NULL;
}

static void bind(sqlite3_stmt *statement, int parameter, const struct sx_field *field,
                 const void *at)
{
    switch (field->type) {
    case SX_FIELD_BOOL:
        sqlite3_bind_int(statement, parameter, *(const bool *)at);
        break;
    case SX_FIELD_INT:
        sqlite3_bind_int(statement, parameter, *(const int *)at);
        break;
    case SX_FIELD_INT64:
        sqlite3_bind_int64(statement, parameter, *(const int64_t *)at);
        break;
    case SX_FIELD_DOUBLE: /* SQLite stores NaN as NULL */
        sqlite3_bind_double(statement, parameter, *(const double *)at);
        break;
    case SX_FIELD_TEXT:
        sqlite3_bind_text(statement, parameter, *(const char *const *)at, -1, SQLITE_TRANSIENT);
        break;
    }
}

static void fetch(sqlite3_stmt *statement, int column, const struct sx_field *field, void *at)
{
    const unsigned char *text;

    switch (field->type) {
    case SX_FIELD_BOOL:
        *(bool *)at = sqlite3_column_int(statement, column);
        break;
    case SX_FIELD_INT:
        *(int *)at = sqlite3_column_int(statement, column);
        break;
    case SX_FIELD_INT64:
        *(int64_t *)at = sqlite3_column_int64(statement, column);
        break;
    case SX_FIELD_DOUBLE:
        *(double *)at = sqlite3_column_type(statement, column) == SQLITE_NULL
                            ? NAN
                            : sqlite3_column_double(statement, column);
        break;
    case SX_FIELD_TEXT:
        text = sqlite3_column_text(statement, column);
        *(const char **)at = text ? (const char *)text : "";
        break;
    }
}

static sqlite3_stmt *prepare(struct sx_store *store, struct sx_query query, struct sx_error *err)
{
    sqlite3_stmt *statement = NULL;

    for (int i = 0; i < store->prepared_count && !statement; i++)
        statement = store->prepared[i].sql == query.sql ? store->prepared[i].statement : NULL;
    if (!statement) {
        if (sqlite3_prepare_v2(store->db, query.sql, -1, &statement, NULL) != SQLITE_OK) {
            fail(store, err);
            return NULL;
        }
        if (!SX_PUSH(store->prepared, store->prepared_count)) {
            sqlite3_finalize(statement);
            (void)sx_fail_memory(err);
            return NULL;
        }
        store->prepared[store->prepared_count - 1] = (struct prepared){query.sql, statement};
    }
    for (int i = sqlite3_bind_parameter_count(statement); i > 0; i--) {
        const char *name = sqlite3_bind_parameter_name(statement, i);
        const struct sx_field *field = field_named(query.fields, name + 1);

        if (!field) {
            sx_error_set(err, EINVAL, "database: no value for %s", name);
            return NULL;
        }
        bind(statement, i, field, (const char *)query.record + field->offset);
    }
    return statement;
}

int sx_store_each(struct sx_store *store, struct sx_query query, const struct sx_field *fields,
                  void *row, int (*visit)(void *row, void *context), void *context,
                  struct sx_error *err)
{
    sqlite3_stmt *statement = prepare(store, query, err);
    const struct sx_field *columns[MOST_COLUMNS];
    int rows = 0, code = SQLITE_DONE;

    if (!statement)
        return -1;

    int width = SX_MIN(sqlite3_column_count(statement), MOST_COLUMNS);

    for (int i = 0; i < width; i++)
        columns[i] = field_named(fields, sqlite3_column_name(statement, i));
    while (rows >= 0 && (code = sqlite3_step(statement)) == SQLITE_ROW) {
        for (int i = 0; i < width; i++)
            if (columns[i])
                fetch(statement, i, columns[i], (char *)row + columns[i]->offset);
        rows = visit && visit(row, context) < 0 ? sx_fail_memory(err) : rows + 1;
    }
    if (rows >= 0 && code != SQLITE_DONE)
        rows = fail(store, err);

    int cause = errno;

    sqlite3_reset(statement);
    errno = cause;
    return rows;
}

int sx_store_run(struct sx_store *store, struct sx_query query, struct sx_error *err)
{
    if (sx_store_each(store, query, NULL, NULL, NULL, NULL, err) < 0)
        return -1;
    return sqlite3_changes(store->db);
}

static int migrate(struct sx_store *store, struct sx_error *err)
{
    static const struct sx_field version_field[] = {{"user_version", SX_FIELD_INT, 0}, {0}};
    int version = 0, newest = 0;

    while (sx_schema_migrations[newest])
        newest++;
    if (sx_store_each(store, (struct sx_query){"PRAGMA user_version"}, version_field, &version,
                      NULL, NULL, err) < 0)
        return -1;
    if (version > newest || version < 0)
        return sx_fail(err, ENOTSUP,
                       "its schema is version %d, from a newer release; this one knows up to %d",
                       version, newest);
    store->ours = true;
    if (execute(store,
                "PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; "
                "PRAGMA journal_size_limit = 16777216; PRAGMA cell_size_check = ON",
                err) < 0)
        return -1;
    for (; version < newest; version++) {
        char mark[48];

        snprintf(mark, sizeof(mark), "PRAGMA user_version = %d", version + 1);
        if (sx_store_begin(store, err) < 0 ||
            sx_store_end(store,
                         execute(store, sx_schema_migrations[version], err) < 0
                             ? -1
                             : execute(store, mark, err),
                         err) < 0)
            return -1;
    }
    return 0;
}

struct sx_store *sx_store_open(const char *path, struct sx_error *err)
{
    struct sx_store *store = calloc(1, sizeof(*store));

    if (!store) {
        (void)sx_fail_memory(err);
        return NULL;
    }
    if (sqlite3_open_v2(path, &store->db,
                        SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX,
                        NULL) != SQLITE_OK ||
        sqlite3_busy_timeout(store->db, BUSY_MILLISECONDS) != SQLITE_OK)
        fail(store, err);
    else if (migrate(store, err) == 0)
        return store;

    int cause = errno;

    sx_store_close(store);
    sx_error_set(err, cause, "%s: %s", path, err ? err->text : "");
    return NULL;
}

void sx_store_close(struct sx_store *store)
{
    if (!store)
        return;
    for (int i = 0; i < store->prepared_count; i++)
        sqlite3_finalize(store->prepared[i].statement);
    /* Closing writes the log into the file, which must not happen to one that is to be kept. */
    if (store->db && (!store->ours || store->damaged))
        sqlite3_db_config(store->db, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, NULL);
    sqlite3_close(store->db);
    free(store->prepared);
    free(store);
}
