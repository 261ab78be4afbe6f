#include "store/probes.h"

#include "store/query.h"

#define F(member) SX_FIELD(struct sx_probe_row, member)
static const struct sx_field fields[] = {F(node), F(probe), F(subtype), {0}};

int sx_store_put_probe(struct sx_store *store, const struct sx_probe_row *row, struct sx_error *err)
{
    const char *sql = "REPLACE INTO probes (node, probe, part) VALUES (:node, :probe, :subtype)";

    return sx_store_run(store, sql, fields, row, err);
}

int sx_store_each_probe(struct sx_store *store, int (*visit)(void *row, void *context),
                        void *context, struct sx_error *err)
{
    const char *sql = "SELECT node, probe, part AS subtype FROM probes";

    return sx_store_each(store, sql, fields, &(struct sx_probe_row){0}, visit, context, err);
}
