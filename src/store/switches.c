#include "store/switches.h"

#include "store/query.h"

int sx_store_is_paused(struct sx_store *store, struct sx_error *err)
{
    struct sx_query query = {.sql = "SELECT 1 FROM switches WHERE paused LIMIT 1"};

    return sx_store_each(store, query, NULL, NULL, NULL, NULL, err);
}

int sx_store_set_paused(struct sx_store *store, bool paused, struct sx_error *err)
{
    static const struct sx_field fields[] = {{.name = "paused", .type = SX_FIELD_BOOL}, {0}};
    struct sx_query query = {.sql = "REPLACE INTO switches (rowid, paused) VALUES (1, :paused)",
                             .fields = fields,
                             .record = &paused};

    return sx_store_run(store, query, err);
}
