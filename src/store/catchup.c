#include "store/catchup.h"

#include "store/query.h"

struct mark_row {
    double mark, min_old;
};

static const struct sx_field fields[] = {
    SX_FIELD(struct mark_row, mark), SX_FIELD(struct mark_row, min_old), {0}};

int sx_store_read_mark(struct sx_store *store, double *mark, struct sx_error *err)
{
    struct mark_row row = {0};
    int rc = sx_store_read(store, "SELECT mark FROM catchup", fields, &row, err);

    *mark = row.mark;
    return rc < 0 ? -1 : 0;
}

int sx_store_set_mark(struct sx_store *store, double mark, double min_old, struct sx_error *err)
{
    const char *sql = "INSERT OR REPLACE INTO catchup (rowid, mark) SELECT 1, :mark "
                      "WHERE NOT EXISTS (SELECT 1 FROM catchup WHERE mark < :min_old)";

    return sx_store_run(store, sql, fields, &(struct mark_row){mark, min_old}, err) < 0 ? -1 : 0;
}
