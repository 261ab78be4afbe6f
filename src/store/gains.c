#include "store/gains.h"

#include "store/query.h"

#define F(member) SX_FIELD(struct sx_gain, member)
static const struct sx_field fields[] = {F(pipeline), F(shadow), F(saved_s),
                                         F(stock_s),  F(seen),   {0}};
#undef F

#define F(member) SX_FIELD(struct sx_store_gain_totals, member)
static const struct sx_field total_fields[] = {F(shadow),  F(pipelines), F(unknown), F(losses),
                                               F(saved_s), F(stock_s),   {0}};

int sx_store_add_gain(struct sx_store *store, const struct sx_gain *gain, struct sx_error *err)
{
    const char *sql = "REPLACE INTO gains (pipeline, shadow, settled, saved, queue, seen) "
                      "VALUES (:pipeline, :shadow, 1, :saved_s, :stock_s, :seen)";

    return sx_store_run(store, sql, fields, gain, err);
}

int sx_store_sum_gains(struct sx_store *store, bool shadow, struct sx_store_gain_totals *totals,
                       struct sx_error *err)
{
    const char *sql = "SELECT count(saved) AS pipelines, count(*) - count(saved) AS unknown, "
                      "count(CASE WHEN saved < -1 - 0.05 * queue THEN 1 END) AS losses, "
                      "sum(saved) AS saved_s, sum(queue) AS stock_s FROM gains "
                      "WHERE shadow = :shadow AND settled";

    totals->shadow = shadow;
    return sx_store_read(store, sql, total_fields, totals, err);
}
