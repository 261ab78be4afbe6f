#include "sextantd/purge.h"

#include <stdlib.h>

#include "common/array.h"
#include "common/clock.h"

#define OLDEST(table, key)                                                                         \
    "(SELECT " key " FROM " table " WHERE seen < :cutoff ORDER BY seen LIMIT 100)"

struct row {
    double cutoff;
    int64_t uid, kind;
    int lessons;
};

static const struct sx_field fields[] = {SX_FIELD(struct row, cutoff),
                                         SX_FIELD(struct row, uid),
                                         SX_FIELD(struct row, kind),
                                         SX_FIELD(struct row, lessons),
                                         {0}};

struct kinds {
    struct row *items;
    int count;
};

double sx_purge_cutoff(const struct sx_daemon *daemon)
{
    return sx_clock_wall() - 86400 * daemon->config.history_days;
}

static int add_kind(void *row, void *context)
{
    struct kinds *kinds = context;
    struct row *slot = SX_PUSH(kinds->items, kinds->count);

    if (slot)
        *slot = *(struct row *)row;
    return slot ? 0 : -1;
}

/* The model keeps as many of a kind's latest samples as the database has lessons left. It holds at
 * most 4,096, so the count stops there. */
static int forget(struct sx_daemon *daemon, struct row *kind, struct sx_error *err)
{
    struct sx_query query = {"SELECT count(*) AS lessons FROM (SELECT 1 FROM runs WHERE uid = :uid "
                             "AND kind = :kind AND state IN ('COMPLETED', 'TIMEOUT') LIMIT 4096)",
                             fields, kind};

    if (sx_store_each(daemon->store, query, fields, kind, NULL, NULL, err) < 0)
        return -1;
    sx_model_forget(daemon->engine->model, kind->uid, kind->kind, kind->lessons);
    return 0;
}

static int age_runs(struct sx_daemon *daemon, struct row *row, struct sx_error *err)
{
    struct sx_query select = {
        "SELECT DISTINCT uid, kind FROM " OLDEST("runs", "uid, kind") " WHERE kind", fields, row};
    struct sx_query delete = {"DELETE FROM runs WHERE rowid IN " OLDEST("runs", "rowid"), fields,
                              row};
    struct kinds kinds = {0};
    int deleted = sx_store_each(daemon->store, select, fields, row, add_kind, &kinds, err) < 0
                      ? -1
                      : sx_store_run(daemon->store, delete, err);

    daemon->engine->runs -= SX_MAX(deleted, 0);
    for (int i = 0; deleted > 0 && i < kinds.count; i++)
        deleted = forget(daemon, &kinds.items[i], err) < 0 ? -1 : deleted;
    free(kinds.items);
    return deleted;
}

int sx_purge_step(struct sx_daemon *daemon, struct sx_error *err)
{
    static const char *const deletions[] = {
        "DELETE FROM inputs WHERE rowid IN " OLDEST("inputs", "rowid"),
        "DELETE FROM plans WHERE id IN " OLDEST("stages", "id"),
        "DELETE FROM stages WHERE id IN " OLDEST("stages", "id"),
    };
    struct row row = {sx_purge_cutoff(daemon)};
    int total = age_runs(daemon, &row, err);

    for (int i = 0; total >= 0 && i < SX_COUNT(deletions); i++) {
        int deleted =
            sx_store_run(daemon->store, (struct sx_query){deletions[i], fields, &row}, err);

        total = deleted < 0 ? -1 : total + deleted;
    }
    return total;
}
