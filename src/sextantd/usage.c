#include "sextantd/usage.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "classify/classify.h"
#include "common/array.h"
#include "common/clock.h"
#include "sextantd/nodes.h"

/* A step has no class unless it was busy for this many seconds, and this share of its time. */
#define LEAST_BUSY 0.2
#define LEAST_BUSY_SHARE 0.05

enum {
    KEPT_CURVES = 20000,
    MOST_STEPS = 1000, /* of one job or task; those with the least memory go first */
    MOST_SHOWN = 1000
};

struct row {
    struct sx_usage usage;
    const char *class, *type, *points;
    double seen;
    int64_t kept, steps;
    bool anyone; /* the asker may see any user's jobs */
};

#define U(member) SX_FIELD_AS(struct row, usage.member, #member)
#define F(member) SX_FIELD(struct row, member)
static const struct sx_field row_fields[] = {
    U(id),    U(uid),     U(task),        U(step),         U(node),       U(cpus),
    U(start), U(seconds), U(cpu_seconds), U(wait_seconds), U(peak_bytes), U(sampler_seconds),
    F(class), F(type),    F(points),      F(seen),         F(kept),       F(anyone),
    F(steps), {0},
};

static bool is_sound(const struct sx_usage *usage, const struct sx_curves *curves)
{
    bool sound = usage->id > 0 && usage->task >= -1 && usage->start > 0 && usage->seconds >= 0 &&
                 usage->cpu_seconds >= 0 && usage->wait_seconds >= 0 && usage->peak_bytes >= 0 &&
                 strlen(usage->node) < 256 && curves->count > 0;

    for (int i = 0; i < curves->count; i++) {
        const struct sx_usage_point *point = &curves->points[i];

        sound &= point->t >= (i ? point[-1].t : 0) && point->t < 1e9;
        for (int c = 0; c < SX_CHANNELS; c++)
            sound &= !(point->value[c] < 0 || point->value[c] > 1e12);
    }
    return sound;
}

static const char *type_of(const struct sx_daemon *daemon, const char *node)
{
    for (int h = 0; h < daemon->engine->snapshot.node_count; h++)
        if (!strcmp(daemon->engine->snapshot.nodes[h].name, node))
            return daemon->engine->snapshot.nodes[h].type_id;
    return "";
}

static int store(struct sx_daemon *daemon, const struct row *row, struct sx_error *err)
{
    struct sx_query figures = {
        "INSERT INTO usage (id, task, uid, step, node, start, seconds, cpu_seconds, peak_bytes, "
        "class, seen, cpus, wait_seconds, sampler_seconds, type) VALUES (:id, :task, :uid, :step, "
        ":node, :start, :seconds, :cpu_seconds, nullif(:peak_bytes, 0), nullif(:class, ''), :seen, "
        ":cpus, :wait_seconds, :sampler_seconds, :type)",
        row_fields, row};
    struct sx_query curves = {"INSERT INTO curves VALUES (last_insert_rowid(), :points)",
                              row_fields, row};
    struct sx_query oldest = {"DELETE FROM curves WHERE number <= last_insert_rowid() - :kept",
                              row_fields, row};
    struct sx_query least = {
        "DELETE FROM usage WHERE number IN (SELECT number FROM usage WHERE "
        "id = :id AND task = :task ORDER BY peak_bytes DESC LIMIT -1 OFFSET :steps)",
        row_fields, row};

    if (sx_store_begin(daemon->store, err) < 0)
        return -1;

    bool stored = sx_store_run(daemon->store, figures, err) >= 0 &&
                  sx_store_run(daemon->store, curves, err) >= 0 &&
                  sx_store_run(daemon->store, oldest, err) >= 0 &&
                  sx_store_run(daemon->store, least, err) >= 0;

    return sx_store_end(daemon->store, stored ? 0 : -1, err);
}

/* Only slurmstepd's user gets here, so the job and its owner are as Slurm has them. */
static int handle_usage(struct sx_rpc *rpc)
{
    json_object *points = sx_json_get(rpc->request, "points");
    struct sx_usage_point room[SX_USAGE_MAX_POINTS];
    struct sx_curves curves = {.points = room, .count = sx_json_length(points)};
    struct row row = {
        .class = "", .seen = sx_clock_wall(), .kept = KEPT_CURVES, .steps = MOST_STEPS};
    const struct sx_usage *usage = &row.usage;

    if (!rpc->daemon->config.sampling)
        return 0;
    sx_fields_read(sx_usage_fields, &row.usage, rpc->request);
    for (int i = 0; i < SX_MIN(curves.count, SX_USAGE_MAX_POINTS); i++)
        sx_fields_read(sx_usage_point_fields, &room[i], json_object_array_get_idx(points, i));
    if (curves.count > SX_USAGE_MAX_POINTS || !is_sound(usage, &curves))
        return sx_fail(&rpc->err, EINVAL, "the usage has a figure that is missing or out of range");

    const char *class =
        sx_job_class_names[sx_classify(&(struct sx_classify_input){.curves = &curves})];

    if (class && usage->cpu_seconds + usage->wait_seconds >=
                     fmax(LEAST_BUSY, LEAST_BUSY_SHARE * usage->seconds))
        row.class = class;
    row.type = type_of(rpc->daemon, usage->node);
    if (!(row.points = sx_json_text(points)))
        return sx_fail_memory(&rpc->err);
    return store(rpc->daemon, &row, &rpc->err);
}

static int show(void *stored, void *context)
{
    const struct row *row = stored;
    struct sx_rpc *rpc = context;
    const struct sx_node_type *type = sx_node_registry_find(rpc->daemon->engine->nodes, row->type);
    json_object *step = sx_json_push_object(sx_json_get(rpc->answer, "steps"));

    sx_fields_write(sx_usage_fields, &row->usage, step);
    sx_json_set_string(step, "type", type ? type->label : row->type);
    if (step)
        json_object_object_add(step, "points", json_tokener_parse(row->points));
    return 0;
}

static int handle_curves(struct sx_rpc *rpc)
{
    double job = sx_json_number(rpc->request, "job", 0);
    double task = sx_json_number(rpc->request, "task", -1);
    struct row asked = {.usage = {.id = job > 0 && job <= UINT32_MAX ? (int64_t)job : 0,
                                  .task = task >= 0 && task <= INT32_MAX ? (int)task : -1,
                                  .uid = rpc->uid},
                        .kept = MOST_SHOWN,
                        .anyone = rpc->admin},
               row = {0};
    struct sx_query query = {
        "SELECT id, task, uid, step, node, cpus, start, seconds, cpu_seconds, wait_seconds, "
        "peak_bytes, sampler_seconds, type, points FROM usage JOIN curves USING (number) "
        "WHERE id = :id AND (:task < 0 OR task = :task) AND (:anyone OR uid = :uid) "
        "ORDER BY task, number LIMIT :kept",
        row_fields, &asked};

    sx_json_set_array(rpc->answer, "steps");

    int count = sx_store_each(rpc->daemon->store, query, row_fields, &row, show, rpc, &rpc->err);

    sx_json_set_bool(rpc->answer, "cut", count == MOST_SHOWN);
    if (count == 0)
        return sx_fail(&rpc->err, ENOENT,
                       "there are no curves of job %.0f: it has not ended, is not yours, was not "
                       "sampled, or is not among the last %d steps",
                       job, KEPT_CURVES);
    return count < 0 ? -1 : 0;
}

struct totals {
    double peak, share, highest, lowest;
};

/* A node's clock may be a little off slurmctld's. A requeued job waits longer than that. */
struct sx_usage_summary sx_usage_of(struct sx_daemon *daemon, int64_t uid, int64_t id, int task,
                                    double start)
{
    static const struct sx_field fields[] = {SX_FIELD(struct totals, peak),
                                             SX_FIELD(struct totals, share),
                                             SX_FIELD(struct totals, highest),
                                             SX_FIELD(struct totals, lowest),
                                             {0}};
    struct row run = {{.id = id, .uid = uid, .task = task, .start = start}};
    struct sx_query query = {
        "WITH steps AS (SELECT * FROM usage WHERE id = :id AND task = :task AND uid = :uid"
        "  AND start BETWEEN :start - 10 AND 10 + ifnull("
        "   (SELECT end FROM runs WHERE id = :id AND task = :task AND start = :start), 1e18)),"
        " changes AS (SELECT node, start AS at, peak_bytes AS bytes FROM steps"
        "  UNION ALL SELECT node, start + max(seconds, 1e-3), -peak_bytes FROM steps),"
        " classed AS (SELECT *, (class != 'cpu') + (class = 'io') AS rank FROM steps"
        "  WHERE class NOT NULL)"
        "SELECT (SELECT max(level) FROM (SELECT sum(bytes) OVER"
        "   (PARTITION BY node ORDER BY at, bytes) AS level FROM changes)) AS peak,"
        " sum(wait_seconds) / sum(wait_seconds + cpu_seconds) AS share,"
        " max(rank) AS highest, min(rank) AS lowest FROM classed",
        row_fields, &run};
    struct totals totals;

    if (sx_store_each(daemon->store, query, fields, &totals, NULL, NULL, NULL) != 1)
        return (struct sx_usage_summary){NAN, NULL};

    static const enum sx_job_class by_rank[] = {SX_JOB_CLASS_CPU, SX_JOB_CLASS_MIXED,
                                                SX_JOB_CLASS_IO};
    enum sx_job_class class =
        totals.highest == totals.lowest
            ? by_rank[(int)totals.lowest]
            : sx_classify(&(struct sx_classify_input){.busy = 1, .io_wait = totals.share});

    return (struct sx_usage_summary){totals.peak, sx_job_class_names[class]};
}

/* Rows are numbered as they come, so the oldest are the first. */
static int age(struct sx_daemon *daemon, struct sx_error *err)
{
    struct row cutoff = {.seen = sx_clock_wall() - 86400 * daemon->config.history_days};
    struct sx_query figures = {"DELETE FROM usage WHERE seen < :seen AND number IN "
                               "(SELECT number FROM usage ORDER BY number LIMIT 5000)",
                               row_fields, &cutoff};
    struct sx_query curves = {
        "DELETE FROM curves WHERE number < ifnull((SELECT min(number) FROM usage), 1e18)"};

    return sx_store_run(daemon->store, figures, err) < 0 ||
                   sx_store_run(daemon->store, curves, err) < 0
               ? -1
               : 0;
}

static const struct sx_route routes[] = {
    {"usage", SX_ADMIN, handle_usage},
    {"curves", SX_ANY_USER, handle_curves},
    {0},
};

const struct sx_module sx_usage_module = {routes, .periodic = age};
