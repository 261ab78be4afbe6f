#include "store/stages.h"

#include <stdio.h>

#include "store/query.h"

struct stage_row {
    struct sx_stage_record stage;
    struct sx_store_stage_tally tally;
    const char *cause;
};

#define F(member) SX_FIELD_AS(struct stage_row, stage.member, #member)
#define TALLY(member) SX_FIELD_AS(struct stage_row, tally.member, #member)
static const struct sx_field fields[] = {
    F(id),
    F(pipeline),
    F(uid),
    F(kind),
    F(submitted),
    F(name),
    F(inputs),
    F(first),
    F(seen),
    TALLY(done),
    TALLY(failed),
    TALLY(score),
    SX_FIELD(struct stage_row, cause),
    {0},
};
#undef F

#define F(member) SX_FIELD(struct sx_task_interval, member)
static const struct sx_field task_fields[] = {F(id),    F(task), F(cpus), F(node),
                                              F(start), F(end),  {0}};

static struct sx_query query_on(const struct stage_row *row, const char *sql)
{
    return (struct sx_query){.sql = sql, .fields = fields, .record = row};
}

int sx_store_add_stage(struct sx_store *store, const struct sx_stage_record *stage,
                       struct sx_error *err)
{
    struct stage_row row = {.stage = *stage};

    if (sx_store_run(store, query_on(&row, "DELETE FROM plans WHERE id = :id"), err) < 0)
        return -1;
    return sx_store_run(store,
                        query_on(&row, "REPLACE INTO stages (id, pipeline, uid, name, kind, "
                                       "submitted, inputs, first, seen) VALUES (:id, :pipeline, "
                                       ":uid, :name, :kind, :submitted, :inputs, :first, :seen)"),
                        err);
}

bool sx_store_find_stage(struct sx_store *store, int64_t id, struct sx_stage_record *stage)
{
    struct stage_row row = {.stage = {.id = id, .name = ""}};
    struct sx_query query = query_on(
        &row, "SELECT pipeline, uid, kind, submitted, inputs, first FROM stages WHERE id = :id");
    int found = sx_store_each(store, query, fields, &row, NULL, NULL, NULL);

    *stage = row.stage;
    return found == 1;
}

struct stage_visit {
    sx_stage_record_visitor *visit;
    void *context;
};

static int visit_stage(void *row, void *context)
{
    const struct stage_visit *visitor = context;

    return visitor->visit(&((struct stage_row *)row)->stage, visitor->context);
}

int sx_store_each_stage(struct sx_store *store, int64_t id, sx_stage_record_visitor *visit,
                        void *context, struct sx_error *err)
{
    struct stage_row row = {0};
    const char *sql =
        sx_store_find_stage(store, id, &row.stage)
            ? "SELECT * FROM stages WHERE pipeline = :pipeline AND uid = :uid ORDER BY id"
            : "SELECT id, id AS pipeline, uid, name, CAST(start AS INTEGER) AS submitted "
              "FROM runs WHERE id = :id ORDER BY end DESC LIMIT 1";

    return sx_store_each(store, query_on(&row, sql), fields, &row, visit_stage,
                         &(struct stage_visit){visit, context}, err);
}

int sx_store_merge_pipelines(struct sx_store *store, int64_t uid, int64_t from, int64_t to,
                             struct sx_error *err)
{
    struct stage_row row = {.stage = {.id = from, .pipeline = to, .uid = uid}};

    return sx_store_run(
        store,
        query_on(&row,
                 "UPDATE stages SET pipeline = :pipeline WHERE pipeline = :id AND uid = :uid"),
        err);
}

int sx_store_set_skew_cause(struct sx_store *store, int64_t id, const char *cause,
                            struct sx_error *err)
{
    struct stage_row row = {.stage.id = id, .cause = cause};

    return sx_store_run(store, query_on(&row, "UPDATE stages SET cause = :cause WHERE id = :id"),
                        err);
}

static int copy_cause(void *record, void *unused)
{
    struct stage_row *row = record;

    (void)unused;
    snprintf(row->tally.skew_cause, sizeof(row->tally.skew_cause), "%s", row->cause);
    return 0;
}

/* Slurm reuses ids, so here and below the owner and the time of submission count too. */
int sx_store_tally_stage(struct sx_store *store, const struct sx_stage_record *stage,
                         struct sx_store_stage_tally *tally, struct sx_error *err)
{
    struct stage_row row = {.stage = *stage};
    struct sx_query query =
        query_on(&row, "SELECT total(state = 'COMPLETED') AS done, "
                       "total(state NOT IN ('COMPLETED', 'REQUEUED')) AS failed, "
                       "avg(score) AS score, "
                       "(SELECT cause FROM stages WHERE id = :id AND uid = :uid) AS cause FROM "
                       "(SELECT state, score, max(start) FROM runs WHERE id = :id AND uid = :uid "
                       "AND start >= :submitted GROUP BY task)");
    int rc = sx_store_each(store, query, fields, &row, copy_cause, NULL, err);

    *tally = row.tally;
    return rc;
}

int sx_store_add_planned_task(struct sx_store *store, const struct sx_task_interval *task,
                              struct sx_error *err)
{
    struct sx_query query = {
        .sql = "REPLACE INTO plans VALUES (:id, :task, :node, :cpus, :start, :end)",
        .fields = task_fields,
        .record = task};

    return sx_store_run(store, query, err);
}

struct task_visit {
    sx_task_interval_visitor *visit;
    void *context;
};

static int visit_task(void *row, void *context)
{
    const struct task_visit *visitor = context;

    return visitor->visit(row, visitor->context);
}

int sx_store_each_task(struct sx_store *store, const struct sx_stage_record *stage, bool planned,
                       sx_task_interval_visitor *visit, void *context, struct sx_error *err)
{
    struct stage_row row = {.stage = *stage};
    struct sx_task_interval task;
    /* Start times are cut down to whole seconds, so a run begins where its length says. */
    const char *sql =
        planned ? "SELECT plans.* FROM plans JOIN stages USING (id) WHERE id = :id AND uid = :uid"
                : "SELECT id, task, node, cpus / max(nodes, 1) AS cpus, "
                  "max(start, end - seconds) AS start, end FROM runs "
                  "WHERE id = :id AND uid = :uid AND runs.start >= :submitted";

    return sx_store_each(store, query_on(&row, sql), task_fields, &task, visit_task,
                         &(struct task_visit){visit, context}, err);
}

#define OLDEST_IDS " WHERE id IN " SX_QUERY_OLDEST("stages", "id")

int sx_store_purge_stages(struct sx_store *store, double cutoff, struct sx_error *err)
{
    struct stage_row row = {.stage.seen = cutoff};

    if (sx_store_run(store, query_on(&row, "DELETE FROM plans" OLDEST_IDS), err) < 0)
        return -1;
    return sx_store_run(store, query_on(&row, "DELETE FROM stages" OLDEST_IDS), err);
}
