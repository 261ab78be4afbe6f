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
    return sx_store_run(store, "INSERT INTO trials (uid, kind, seen) VALUES (:uid, :kind, :seen)",
                        fields, &(struct trial_row){.uid = uid, .kind = kind, .seen = now}, err);
}

int sx_store_count_explorations(struct sx_store *store, int64_t uid, int64_t kind,
                                struct sx_error *err)
{
    struct trial_row row = {.uid = uid, .kind = kind};
    const char *sql = "SELECT count(*) AS count FROM trials WHERE uid = :uid AND kind = :kind";

    return sx_store_read(store, sql, fields, &row, err) < 0 ? -1 : row.count;
}
