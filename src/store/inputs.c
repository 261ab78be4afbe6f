#include "store/inputs.h"

#include "store/query.h"

struct input_row {
    int64_t uid, inputs;
    const char *sizes;
    double seen;
};

#define F(member) SX_FIELD(struct input_row, member)
static const struct sx_field fields[] = {F(uid), F(inputs), F(sizes), F(seen), {0}};

int sx_store_add_input_sizes(struct sx_store *store, int64_t uid, int64_t inputs,
                             const char *encoded, double now, struct sx_error *err)
{
    struct input_row row = {.uid = uid, .inputs = inputs, .sizes = encoded, .seen = now};
    const char *add =
        "REPLACE INTO inputs (uid, inputs, sizes, seen) VALUES (:uid, :inputs, :sizes, :seen)";
    /* Each sbatch can bring 120 kB. */
    const char *trim = "DELETE FROM inputs WHERE length(:sizes) > 1000 AND rowid IN "
                       "(SELECT rowid FROM inputs WHERE uid = :uid AND length(sizes) > 1000 "
                       "ORDER BY seen DESC LIMIT 10 OFFSET 1000)";

    if (sx_store_run(store, add, fields, &row, err) < 0)
        return -1;
    return sx_store_run(store, trim, fields, &row, err) < 0 ? -1 : 0;
}

static int decode(void *row, void *set)
{
    return sx_input_set_decode(((struct input_row *)row)->sizes, set);
}

bool sx_store_find_input_sizes(struct sx_store *store, int64_t uid, int64_t inputs,
                               struct sx_input_set *set)
{
    struct input_row row = {.uid = uid, .inputs = inputs};
    const char *sql = "SELECT sizes FROM inputs WHERE uid = :uid AND inputs = :inputs";

    return sx_store_each(store, sql, fields, &row, decode, set, NULL) == 1;
}
