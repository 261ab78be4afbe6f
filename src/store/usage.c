#include "store/usage.h"

#include "store/query.h"

enum {
    MAX_STEPS = 1000
};

struct step_row {
    struct sx_step step;
    const char *class;
    double end, seen;
    int limit;
    sx_step_visitor *visit;
};

#define U(member) SX_FIELD_AS(struct step_row, step.usage.member, #member)
#define S(member) SX_FIELD_AS(struct step_row, step.member, #member)
#define F(member) SX_FIELD(struct step_row, member)
static const struct sx_field fields[] = {
    U(id),      U(uid),     U(task),        U(step),         U(node),       U(cpus),
    U(start),   U(seconds), U(cpu_seconds), U(wait_seconds), U(peak_bytes), U(sampler_seconds),
    S(type_id), S(points),  F(class),       F(end),          F(seen),       F(limit),
    {0},
};

static int change(struct sx_store *store, const char *sql, struct step_row row, int limit,
                  struct sx_error *err)
{
    row.limit = limit;
    return sx_store_run(store, (struct sx_query){.sql = sql, .fields = fields, .record = &row},
                        err);
}

int sx_store_add_step(struct sx_store *store, const struct sx_step *step, double now,
                      struct sx_error *err)
{
    static const char add_step[] =
        "INSERT INTO usage (id, task, uid, step, node, start, seconds, cpu_seconds, peak_bytes, "
        "class, seen, cpus, wait_seconds, sampler_seconds, type) VALUES (:id, :task, :uid, :step, "
        ":node, :start, :seconds, :cpu_seconds, nullif(:peak_bytes, 0), nullif(:class, ''), :seen, "
        ":cpus, :wait_seconds, :sampler_seconds, :type_id)";
    static const char add_curves[] = "INSERT INTO curves VALUES (last_insert_rowid(), :points)";
    static const char trim_curves[] =
        "DELETE FROM curves WHERE number <= last_insert_rowid() - :limit";
    static const char trim_steps[] =
        "DELETE FROM usage WHERE number IN (SELECT number FROM usage WHERE id = :id AND "
        "task = :task ORDER BY peak_bytes DESC LIMIT -1 OFFSET :limit)";
    struct step_row row = {
        .step = *step, .class = step->class ? sx_job_class_names[step->class] : "", .seen = now};

    if (sx_store_begin(store, err) < 0)
        return -1;

    bool stored = change(store, add_step, row, 0, err) >= 0 &&
                  change(store, add_curves, row, 0, err) >= 0 &&
                  change(store, trim_curves, row, SX_STORE_MAX_CURVES, err) >= 0 &&
                  change(store, trim_steps, row, MAX_STEPS, err) >= 0;

    return sx_store_end(store, stored ? 0 : -1, err);
}

static int visit_row(void *stored, void *context)
{
    struct step_row *row = stored;

    row->step.class = sx_job_class_parse(row->class);
    return row->visit(&row->step, context);
}

/* A node's clock may be a few seconds off slurmctld's. A requeued job waits longer than that. */
int sx_store_each_step(struct sx_store *store, const struct sx_run *run, sx_step_visitor *visit,
                       void *context, struct sx_error *err)
{
    struct step_row wanted = {
        .step.usage = {.id = run->id, .uid = run->uid, .task = run->task, .start = run->start},
        .end = run->end};
    struct sx_query query = {
        .sql = "SELECT node, start, seconds, cpu_seconds, wait_seconds, peak_bytes, class "
               "FROM usage WHERE id = :id AND task = :task AND uid = :uid "
               "AND start BETWEEN :start - 10 AND :end + 10",
        .fields = fields,
        .record = &wanted};

    return sx_store_each(store, query, fields, &(struct step_row){.visit = visit}, visit_row,
                         context, err);
}

int sx_store_each_curve(struct sx_store *store, const struct sx_usage *wanted, int limit,
                        sx_step_visitor *visit, void *context, struct sx_error *err)
{
    struct sx_query query = {
        .sql = "SELECT id, task, uid, step, node, cpus, start, seconds, cpu_seconds, wait_seconds, "
               "peak_bytes, sampler_seconds, class, type AS type_id, points "
               "FROM usage JOIN curves USING (number) WHERE id = :id AND "
               "(:task < 0 OR task = :task) AND (:uid < 0 OR uid = :uid) "
               "ORDER BY task, number LIMIT :limit",
        .fields = fields,
        .record = &(struct step_row){.step.usage = *wanted, .limit = limit}};

    return sx_store_each(store, query, fields, &(struct step_row){.visit = visit}, visit_row,
                         context, err);
}

/* Rows are numbered as they come, so the oldest are the first. */
int sx_store_purge_steps(struct sx_store *store, double cutoff, struct sx_error *err)
{
    static const char steps[] = "DELETE FROM usage WHERE seen < :seen AND number IN "
                                "(SELECT number FROM usage ORDER BY number LIMIT :limit)";
    static const char curves[] =
        "DELETE FROM curves WHERE number < ifnull((SELECT min(number) FROM usage), 1e18)";
    struct step_row row = {.seen = cutoff};

    return change(store, steps, row, 5000, err) < 0 ? -1 : change(store, curves, row, 0, err);
}
