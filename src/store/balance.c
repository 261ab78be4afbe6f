#include "store/balance.h"

#include "store/query.h"

#define W(name) SX_FIELD_AS(struct sx_balance_row, worker.name, #name)
#define F(name) SX_FIELD(struct sx_balance_row, name)
static const struct sx_field fields[] = {
    SX_FIELD_AS(struct sx_balance_row, session, "crew"),
    SX_FIELD_AS(struct sx_balance_row, usual_s_per_size, "usual"),
    W(job),
    W(key),
    W(command),
    W(token),
    W(task),
    W(process),
    W(restarts),
    W(node),
    W(items),
    W(workers),
    W(policy),
    W(retries),
    W(number),
    W(round),
    F(uid),
    F(state),
    F(list),
    F(seen),
    F(complete),
    F(weight),
    {0},
};

#define S(name) SX_FIELD(struct sx_type_speed, name)
static const struct sx_field speed_fields[] = {S(uid), S(type), S(effect), S(seen), {0}};

static int find(struct sx_store *store, struct sx_balance_row *row, struct sx_error *err)
{
    const char *sql = row->worker.round < 0 ? "SELECT * FROM crews WHERE job = :job AND :uid IN "
                                              "(uid, -1) ORDER BY crew DESC LIMIT 1"
                                            : "SELECT * FROM crews WHERE job = :job AND uid = :uid "
                                              "AND key = :key AND round = :round";

    return sx_store_read(store, sql, fields, row, err);
}

static int insert(struct sx_store *store, const struct sx_balance_row *row, double max_weight,
                  struct sx_error *err)
{
    struct sx_balance_row stored = *row;
    const char *sum = "SELECT total(weight) AS weight FROM crews WHERE uid = :uid";

    if (sx_store_read(store, sum, fields, &stored, err) < 0)
        return -1;
    if (stored.weight + row->weight > max_weight)
        return 0;
    return sx_store_run(
        store,
        "INSERT INTO crews (uid, job, key, round, command, items, workers, policy, retries, "
        "weight, seen) VALUES (:uid, :job, :key, :round, :command, :items, :workers, "
        ":policy, :retries, :weight, :seen)",
        fields, row, err);
}

static double usual_s_per_size(struct sx_store *store, const struct sx_balance_row *row)
{
    struct sx_balance_row earlier = *row;
    const char *sql = "SELECT usual FROM crews WHERE uid = :uid AND command = :command AND "
                      "usual > 0 ORDER BY crew DESC LIMIT 1";

    return sx_store_read(store, sql, fields, &earlier, NULL) > 0 ? earlier.usual_s_per_size : 0;
}

static int add_list(struct sx_store *store, const struct sx_balance_row *row, struct sx_error *err)
{
    return sx_store_run(store,
                        "INSERT INTO crew_notes (crew, state, list) VALUES (:crew, :state, :list)",
                        fields, row, err);
}

static int save_worker(struct sx_store *store, const struct sx_balance_row *worker,
                       const struct sx_balance_row *lists, int list_count, struct sx_error *err)
{
    static const char put[] = "REPLACE INTO crew_oars VALUES (:crew, :number, :token, :task, "
                              ":process, :restarts, :node, :state, :list)";
    static const char *const steps[] = {
        put,
        "UPDATE crews SET seen = :seen WHERE crew = :crew AND seen < :seen - 60",
        /* These are for a complete session. It keeps its workers, to tell late ones so. */
        "DELETE FROM crew_notes WHERE crew = :crew",
        "UPDATE crews SET complete = 1, weight = :weight, usual = :usual WHERE crew = :crew",
    };
    int rc = sx_store_begin(store, err);

    if (rc < 0)
        return -1;
    for (int i = 0; rc >= 0 && i < list_count; i++)
        rc = add_list(store, &lists[i], err);
    for (int i = 0; rc >= 0 && i < (worker->complete ? 4 : 2); i++)
        rc = sx_store_run(store, steps[i], fields, worker, err);
    return sx_store_end(store, rc, err);
}

static int read_session(struct sx_store *store, int64_t session, sx_balance_row_visitor *visit_list,
                        sx_balance_row_visitor *visit_worker, void *context, struct sx_error *err)
{
    struct sx_balance_row row = {.session = session};
    const char *lists = "SELECT state, list FROM crew_notes WHERE crew = :crew ORDER BY rowid";
    const char *workers = "SELECT * FROM crew_oars WHERE crew = :crew";

    if (sx_store_each(store, lists, fields, &row, visit_list, context, err) < 0)
        return -1;
    return sx_store_each(store, workers, fields, &row, visit_worker, context, err);
}

const struct sx_balance_storage sx_store_balance = {
    .find = find,
    .insert = insert,
    .usual_s_per_size = usual_s_per_size,
    .add_list = add_list,
    .save_worker = save_worker,
    .read = read_session,
};

int sx_store_balance_purge(struct sx_store *store, double before, struct sx_error *err)
{
#define OLD " WHERE crew IN (SELECT crew FROM crews WHERE seen < :seen ORDER BY crew LIMIT 20)"
    const struct sx_balance_row row = {.seen = before};

    if (sx_store_run(store, "DELETE FROM crew_notes" OLD, fields, &row, err) < 0 ||
        sx_store_run(store, "DELETE FROM crew_oars" OLD, fields, &row, err) < 0)
        return -1;
    return sx_store_run(store, "DELETE FROM crews" OLD, fields, &row, err);
}

int sx_store_speeds_put(struct sx_store *store, const struct sx_type_speed *speed,
                        struct sx_error *err)
{
    return sx_store_run(store, "REPLACE INTO speeds VALUES (:uid, :type, :effect, :seen)",
                        speed_fields, speed, err);
}

int sx_store_speeds_load(struct sx_store *store, double since,
                         int (*visit)(void *speed, void *context), void *context,
                         struct sx_error *err)
{
    struct sx_type_speed speed = {.seen = since};

    sx_store_run(store, "DELETE FROM speeds WHERE seen < :seen", speed_fields, &speed, NULL);
    return sx_store_each(store, "SELECT * FROM speeds", speed_fields, &speed, visit, context, err);
}
