#include "store/switches.h"

#include "store/query.h"

static const struct sx_field fields[] = {{.name = "paused", .type = SX_FIELD_BOOL}, {0}};

int sx_store_is_paused(struct sx_store *store, struct sx_error *err)
{
    bool paused = false;

    return sx_store_read(store, "SELECT paused FROM switches", fields, &paused, err) < 0 ? -1
                                                                                         : paused;
}

int sx_store_set_paused(struct sx_store *store, bool paused, struct sx_error *err)
{
    return sx_store_run(store, "REPLACE INTO switches (rowid, paused) VALUES (1, :paused)", fields,
                        &paused, err);
}
