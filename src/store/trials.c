#include "store/trials.h"

#include "store/query.h"

struct trial_row {
    int64_t uid, kind;
    double seen;
    int count;
};

#define F(member) SX_FIELD(struct trial_row, member)
static const struct sx_field fields[] = {F(uid), F(kind), F(seen), F(count), {0}};

int sx_store_add_exploration(struct sx_store *store, int64_t uid, int64_t kind, double now,
                             struct sx_error *err)
{
    struct sx_query query = {.sql =
                                 "INSERT INTO trials (uid, kind, seen) VALUES (:uid, :kind, :seen)",
                             .fields = fields,
                             .record = &(struct trial_row){.uid = uid, .kind = kind, .seen = now}};

    return sx_store_run(store, query, err);
}

int sx_store_count_explorations(struct sx_store *store, int64_t uid, int64_t kind,
                                struct sx_error *err)
{
    struct trial_row row = {.uid = uid, .kind = kind};
    struct sx_query query = {
        .sql = "SELECT count(*) AS count FROM trials WHERE uid = :uid AND kind = :kind",
        .fields = fields,
        .record = &row};

    return sx_store_each(store, query, fields, &row, NULL, NULL, err) < 0 ? -1 : row.count;
}

int sx_store_purge_explorations(struct sx_store *store, double cutoff, struct sx_error *err)
{
    struct sx_query query = {.sql = "DELETE FROM trials WHERE rowid IN "
                                    "(SELECT rowid FROM trials WHERE seen < :seen LIMIT 1000)",
                             .fields = fields,
                             .record = &(struct trial_row){.seen = cutoff}};

    return sx_store_run(store, query, err);
}
