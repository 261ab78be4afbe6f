#include "store/runs.h"

#include <stdlib.h>

#include "common/array.h"
#include "store/balance.h"
#include "store/query.h"

struct run_row {
    struct sx_run run;
    const char *state;
    bool recovered;
    int left; /* of its kind */
};

static const struct sx_field fields[] = {
    SX_RUN_FIELDS,
    SX_RUN_FIELD(unscored),
    SX_RUN_FIELD(node_effect),
    SX_RUN_FIELD(seen),
    SX_FIELD_AS(struct sx_run, input_bytes, "size"),
    SX_FIELD_AS(struct sx_run, imputed_s, "counted"),
    SX_FIELD(struct run_row, state),
    SX_FIELD(struct run_row, recovered),
    SX_FIELD_AS(struct run_row, left, "runs_left"),
    {0},
};

#define THIS_RUN "id = :id AND task = :task AND start = :start"

static int change(struct sx_store *store, const char *sql, const struct sx_run *run,
                  struct sx_error *err)
{
    struct run_row row = {.run = *run,
                          .state = sx_state_name(run->state),
                          .recovered = run->source == SX_RUN_RECOVERED};

    return sx_store_run(store, (struct sx_query){.sql = sql, .fields = fields, .record = &row},
                        err);
}

/* A run that comes late ages with its kind's next one, so that the old never outlasts the new. */
static const char insert[] =
    "INSERT OR IGNORE INTO runs (id, task, start, end, uid, name, kind, family, variant, node, "
    "type, nodes, cpus, state, seconds, size, seen, unscored, recovered) VALUES (:id, :task, "
    ":start, :end, :uid, :name, :kind, :family, :variant, :node, :type, :nodes, :cpus, :state, "
    ":seconds, :size, min(:seen, ifnull((SELECT seen FROM runs WHERE :kind AND uid = :uid AND "
    "kind = :kind AND end > :end ORDER BY end LIMIT 1), :seen)), :unscored, :recovered)";

/* Slurm gives starts in whole seconds. A job that is requeued and starts again within one has a
 * single row, for the later run. The model has learned nothing from the earlier one. */
static const char supersede[] =
    "UPDATE runs SET end = :end, node = :node, type = :type, nodes = :nodes, cpus = :cpus, "
    "state = :state, seconds = :seconds, unscored = :unscored "
    "WHERE " THIS_RUN " AND " SX_RUNS_SUPERSEDED;

/* The plugin's report of a run can come after accounting's, and knows its kind better. */
static const char correct[] =
    "UPDATE runs SET kind = :kind, family = :family, variant = :variant, type = :type, "
    "size = :size, end = :end, seconds = :seconds, recovered = 0 "
    "WHERE " THIS_RUN " AND recovered AND NOT :recovered AND kind != :kind AND :variant";

int sx_store_add_run(struct sx_store *store, struct sx_run *run, struct sx_error *err)
{
    int added = change(store, insert, run, err), superseded = 0, corrected = 0;

    if (added < 0 || (added == 0 && ((superseded = change(store, supersede, run, err)) < 0 ||
                                     (corrected = change(store, correct, run, err)) < 0)))
        return -1;
    run->is_new = added || superseded || corrected;
    sx_store_count_runs(store, added);
    return added;
}

int sx_store_update_run(struct sx_store *store, const struct sx_run *run, struct sx_error *err)
{
    return change(store,
                  "UPDATE runs SET node_effect = :node_effect, counted = :counted WHERE " THIS_RUN,
                  run, err);
}

struct run_visit {
    sx_run_visitor *visit;
    void *context;
};

static int visit_row(void *record, void *context)
{
    const struct run_visit *visitor = context;
    struct run_row *row = record;

    row->run.state = sx_state_parse(row->state);
    return visitor->visit(&row->run, visitor->context);
}

int sx_store_each_run(struct sx_store *store, sx_run_visitor *visit, void *context,
                      struct sx_error *err)
{
    struct sx_query query = {
        .sql = "SELECT id, task, start, end, uid, kind, family, variant, node, type, nodes, state, "
               "seconds, size, ifnull(node_effect, 0) AS node_effect, counted, seen FROM runs "
               "ORDER BY rowid"};
    struct run_row row = {.run.name = ""};

    return sx_store_each(store, query, fields, &row, visit_row, &(struct run_visit){visit, context},
                         err);
}

int sx_store_find_run(struct sx_store *store, const struct sx_run *wanted, sx_run_visitor *visit,
                      void *context, struct sx_error *err)
{
    struct run_row row = {.run = *wanted};
    struct sx_query query = {
        .sql = "SELECT node, state, start, end, seconds FROM runs WHERE id = :id AND task = :task "
               "AND uid = :uid AND end > :end AND state IN ('COMPLETED', 'FAILED', 'TIMEOUT', "
               "'OUT_OF_MEMORY') ORDER BY start DESC LIMIT 1",
        .fields = fields,
        .record = &row};

    return sx_store_each(store, query, fields, &row, visit_row, &(struct run_visit){visit, context},
                         err);
}

bool sx_store_is_balance_job(struct sx_store *store, int64_t uid, int64_t id)
{
    struct sx_balance_row row = {.uid = uid, .worker = {.job = id, .round = -1}};

    return sx_store_balance.find(store, &row, NULL) > 0;
}

struct kind_list {
    struct run_row *items;
    int count;
};

static int add_kind(void *row, void *context)
{
    struct kind_list *kinds = context;
    struct run_row *kind = SX_PUSH(kinds->items, kinds->count);

    if (kind)
        *kind = *(struct run_row *)row;
    return kind ? 0 : -1;
}

int sx_store_purge_runs(struct sx_store *store, double cutoff,
                        void (*forget)(void *context, int64_t uid, int64_t kind, int left),
                        void *context, struct sx_error *err)
{
    struct run_row row = {.run.seen = cutoff};
    struct sx_query query = {
        .sql = "SELECT DISTINCT uid, kind FROM " SX_QUERY_OLDEST("runs", "uid, kind") " WHERE kind",
        .fields = fields,
        .record = &row};
    struct kind_list kinds = {0};
    int deleted = sx_store_each(store, query, fields, &row, add_kind, &kinds, err);

    if (deleted >= 0)
        deleted = change(store, "DELETE FROM runs WHERE rowid IN " SX_QUERY_OLDEST("runs", "rowid"),
                         &row.run, err);
    sx_store_count_runs(store, -SX_MAX(deleted, 0));
    /* The model holds at most 4,096 samples of a kind, so the count stops there. */
    query.sql = "SELECT count(*) AS runs_left FROM (SELECT 1 FROM runs WHERE uid = :uid AND "
                "kind = :kind AND counts_for_time(state) LIMIT 4096)";
    for (int i = 0; deleted > 0 && i < kinds.count; i++) {
        row = kinds.items[i];
        if (sx_store_each(store, query, fields, &row, NULL, NULL, err) < 0)
            deleted = -1;
        else
            forget(context, row.run.uid, row.run.key.kind, row.left);
    }
    free(kinds.items);
    return deleted;
}
