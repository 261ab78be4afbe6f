#include "store/runs_by_kind.h"

#include "common/array.h"
#include "store/query.h"

struct kind_run_row {
    struct sx_run run;
    const char *state, *class;
    double step_peaks;
    int64_t row;
    int limit;
    sx_sampled_run_visitor *visit_sampled;
    sx_run_visitor *visit;
};

#define F(member) SX_FIELD(struct kind_run_row, member)
static const struct sx_field fields[] = {
    SX_RUN_FIELDS,
    SX_RUN_FIELD(input_bytes),
    SX_RUN_FIELD(peak_bytes),
    F(state),
    F(class),
    F(step_peaks),
    F(row),
    F(limit),
    {0},
};

static int visit_sampled_run(void *stored, void *context)
{
    struct kind_run_row *row = stored;

    row->run.state = sx_state_parse(row->state);
    row->run.class = sx_job_class_parse(row->class);
    return row->visit_sampled(&row->run, row->step_peaks, context);
}

#define LATEST_RUNS(condition)                                                                     \
    "SELECT id, uid, variant, task, node, type, nodes, state, class, start, end, seconds, "        \
    "size AS input_bytes, memory AS peak_bytes, (SELECT sum(peak_bytes) FROM usage WHERE "         \
    "usage.id = runs.id AND usage.task = runs.task) AS step_peaks FROM runs WHERE uid = :uid "     \
    "AND kind = :kind " condition " AND type != '' ORDER BY end DESC LIMIT :limit"

int sx_store_each_run_of_kind(struct sx_store *store, const struct sx_run *wanted, int limit,
                              sx_sampled_run_visitor *visit, void *context, struct sx_error *err)
{
    struct sx_query query = {.sql = wanted->key.exact_hash ? LATEST_RUNS("AND variant = :variant")
                                                           : LATEST_RUNS(""),
                             .fields = fields,
                             .record = &(struct kind_run_row){.run = *wanted, .limit = limit}};

    return sx_store_each(store, query, fields, &(struct kind_run_row){.visit_sampled = visit},
                         visit_sampled_run, context, err);
}

static int visit_run(void *stored, void *context)
{
    struct kind_run_row *row = stored;

    return row->visit(&row->run, context);
}

int sx_store_each_new_run(struct sx_store *store, int64_t *cursor, sx_run_visitor *visit,
                          void *context, struct sx_error *err)
{
    struct kind_run_row last = {0}, at = {.visit = visit};
    struct sx_query end = {.sql = "SELECT max(rowid) AS row FROM runs"};
    struct sx_query next = {.sql = "SELECT rowid AS row, uid, kind, variant FROM runs "
                                   "WHERE rowid > :row ORDER BY rowid LIMIT 5000",
                            .fields = fields,
                            .record = &at};

    if (sx_store_each(store, end, fields, &last, NULL, NULL, err) < 0)
        return -1;
    /* Row numbers start again if purging empties the table. */
    at.row = *cursor < 0 ? SX_MAX(last.row + *cursor, 0) : *cursor > last.row ? 0 : *cursor;
    if (at.row < last.row && sx_store_each(store, next, fields, &at, visit_run, context, err) < 0)
        return -1;
    *cursor = at.row;
    return 0;
}

int sx_store_find_job(struct sx_store *store, int64_t id, struct sx_run *run, struct sx_error *err)
{
    struct kind_run_row row = {.run.id = id};
    struct sx_query query = {.sql = "SELECT uid, kind, family, variant, nodes, cpus FROM runs "
                                    "WHERE id = :id ORDER BY end DESC LIMIT 1",
                             .fields = fields,
                             .record = &row};
    int found = sx_store_each(store, query, fields, &row, NULL, NULL, err);

    *run = row.run;
    return found;
}
