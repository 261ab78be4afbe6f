#include "engine/work_runs.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "advice/evidence.h"
#include "common/array.h"
#include "engine/run_usage.h"
#include "engine/state.h"

#define MIN_RUN_S 0.3 /* Slurm's clock ticks in seconds */

enum {
    LATEST_RUNS = 300,
    CELL_JOBS = 5, /* the latest plain jobs that count in a cell, as a job may change */
    CLASS_RUNS = 3,
    MAX_STEPS = 8
};

struct work_reader {
    struct sx_engine *engine;
    struct sx_work_runs *work;
    struct sx_past_run *runs; /* the latest first */
    int count;
    double input_bytes;
    double busiest_s;
};

static int add_run(const struct sx_run *stored, double step_peaks, void *context)
{
    struct work_reader *reader = context;
    struct sx_past_run *past = SX_PUSH(reader->runs, reader->count);

    (void)step_peaks;
    if (!past)
        return -1;
    past->run = *stored;
    past->run.name = past->run.node = past->run.partition = "";
    past->run.type = sx_node_registry_refine(reader->engine->nodes, stored->node, stored->type);
    return past->run.type ? 0 : -1;
}

/* Runs of an earlier release have no work hash, and imported ones no hash at all. */
static bool is_same_work(const struct sx_run *a, const struct sx_run *b)
{
    return a->id == b->id || (a->key.exact_hash && a->key.exact_hash == b->key.exact_hash) ||
           (a->key.work_hash && a->key.work_hash == b->key.work_hash);
}

static bool is_observation(const struct sx_past_run *past)
{
    return sx_evidence_is_sample(past) || past->run.state == SX_STATE_FAILED;
}

/* The regression's log time for a task of a new submission like this run. */
static double predict(const struct work_reader *reader, const struct sx_run *run,
                      int64_t exact_hash, int index, double input_bytes)
{
    struct sx_model *model = sx_engine_model(reader->engine);
    struct sx_features features = {.uid = reader->work->uid,
                                   .kind = reader->work->kind,
                                   .exact_hash = exact_hash,
                                   .array_id = run->task < 0 ? 0 : UINT32_MAX,
                                   .index = run->task < 0 ? -1 : index,
                                   .input_bytes = input_bytes,
                                   .cpus = sx_run_cpus(run),
                                   .nodes = run->nodes};
    int type = sx_model_type(model, run->type);

    return type < 0 ? NAN : sx_model_estimate(model, &features, type, NULL).log.mean;
}

/* Less the effects of its input's size and its index, as large tasks are sent to fast nodes. */
static double adjusted_log_time(const struct work_reader *reader, const struct sx_run *run)
{
    double log_time = log(fmax(run->seconds, MIN_RUN_S));

    if (run->task < 0 && sx_kind_profile_same_size(run->input_bytes, reader->input_bytes))
        return log_time;

    double shift = predict(reader, run, run->key.exact_hash, INT_MAX, reader->input_bytes) -
                   predict(reader, run, run->key.exact_hash, run->task, run->input_bytes);

    return log_time + (isnan(shift) ? 0 : shift);
}

/* NULL if there is no room for a new one. */
static struct sx_work_cell *cell_of(struct sx_work_runs *work, const struct sx_run *run)
{
    struct sx_work_cell cell = {
        .type_id = run->type,
        .nodes = (int)fmin(run->request.nodes > 0 ? run->request.nodes : fmax(run->nodes, 1),
                           SX_MAX_RESOURCE_COUNT),
        .cpus = (int)fmin(fmax(sx_run_cpus(run), 1), SX_MAX_RESOURCE_COUNT),
        .got_nodes = SX_MAX(run->nodes, 1),
        .got_cpus = run->cpus,
        .log_time = NAN,
        .peak_bytes = NAN};

    for (struct sx_work_cell *at = work->cells; at < work->cells + work->count; at++)
        if (at->type_id == cell.type_id && at->cpus == cell.cpus && at->nodes == cell.nodes)
            return at;
    if (work->count == SX_MAX_WORK_CELLS)
        return NULL;
    work->cells[work->count] = cell;
    return &work->cells[work->count++];
}

static void add_own_run(const struct work_reader *reader, struct sx_run *run, int *classed)
{
    struct sx_work_runs *work = reader->work;
    struct sx_work_cell *cell = cell_of(work, run);

    if (!cell || (run->task < 0 && cell->completed >= CELL_JOBS))
        return;

    double log_time = adjusted_log_time(reader, run);

    if (run->state != SX_STATE_COMPLETED) {
        cell->log_time = cell->completed ? cell->log_time : fmax(cell->log_time, log_time);
        return;
    }
    if (cell->completed++ > 0) {
        cell->log_time += (log_time - cell->log_time) / cell->completed;
        return;
    }
    sx_run_usage_add_steps(reader->engine, run);
    cell->log_time = log_time;
    cell->peak_bytes = run->peak_bytes;
    if (!work->class && ++*classed <= CLASS_RUNS)
        work->class = run->class;
}

/* The regression compares the types within each work of a kind, so its ratios can stand in. */
static void borrow_cells(const struct work_reader *reader)
{
    struct sx_work_runs *work = reader->work;
    double offset =
        work->cells->log_time - predict(reader, &work->latest, 0, INT_MAX, reader->input_bytes);

    for (int i = 0; work->cells->completed && i < reader->count; i++) {
        const struct sx_run *run = &reader->runs[i].run;
        int before = work->count;
        struct sx_work_cell *cell =
            run->state == SX_STATE_COMPLETED && !reader->runs[i].no_op ? cell_of(work, run) : NULL;

        if (!cell || work->count == before)
            continue;
        cell->log_time = offset + predict(reader, run, 0, INT_MAX, reader->input_bytes);
        cell->peak_bytes = run->peak_bytes;
        cell->completed = 1;
        cell->similar = true;
        work->count -= isnan(cell->log_time);
    }
}

/* Steps may run side by side, so their peaks add up. */
static int add_curves(const struct sx_step *step, void *context)
{
    struct work_reader *reader = context;
    struct sx_work_runs *work = reader->work;
    json_object *list = json_tokener_parse(step->points);
    struct sx_usage_point points[SX_USAGE_MAX_POINTS];
    int count = SX_MIN(sx_json_length(list), SX_USAGE_MAX_POINTS);
    double busy_s = step->usage.cpu_seconds + step->usage.wait_seconds, peak = 0;

    for (int i = 0; i < count; i++) {
        const double *value = points[i].value;

        sx_fields_read(sx_usage_point_fields, &points[i], json_object_array_get_idx(list, i));
        peak = fmax(peak, value[SX_CHANNEL_CPU] + fmax(value[SX_CHANNEL_IOWAIT], 0) +
                              fmax(value[SX_CHANNEL_CPU_WAIT], 0));
    }
    json_object_put(list);
    work->busy_cpus += peak * step->usage.cpus;
    if (count > 0 && busy_s >= reader->busiest_s) {
        reader->busiest_s = busy_s;
        work->point_count = count;
        memcpy(work->points, points, count * sizeof(*points));
    }
    return 0;
}

static void load_curves(struct work_reader *reader, const struct sx_run *run)
{
    struct sx_work_runs *work = reader->work;
    struct sx_usage wanted = {.id = run->id, .uid = work->uid, .task = run->task};

    work->busy_cpus = 0;
    work->curves_type = run->type;

    int steps = SX_STORAGE_CALL(reader->engine, 0, each_curve, &wanted, MAX_STEPS, add_curves,
                                reader, NULL);

    if (steps <= 0 || steps == MAX_STEPS || run->nodes > 1)
        work->busy_cpus = NAN;
}

static void summarize(struct work_reader *reader, bool borrow)
{
    struct sx_work_runs *work = reader->work;
    const struct sx_run *latest = NULL;
    int classed = 0;

    for (int i = reader->count - 1; i >= 0; i--) {
        const struct sx_run *run = &reader->runs[i].run;

        if (is_observation(&reader->runs[i]) &&
            (!latest || !work->work_hash || latest->key.work_hash != work->work_hash ||
             run->key.work_hash == work->work_hash))
            latest = run;
    }
    if (!latest)
        return;
    work->latest = *latest;
    work->work_hash = latest->key.work_hash;
    work->kind_cpus = (int)fmin(fmax(sx_run_cpus(&reader->runs->run), 1), SX_MAX_RESOURCE_COUNT);
    reader->input_bytes = isnan(reader->input_bytes) ? latest->input_bytes : reader->input_bytes;
    for (int i = 0; i < reader->count; i++) {
        struct sx_past_run *past = &reader->runs[i];

        if (!is_observation(past) || !is_same_work(&past->run, &work->latest))
            continue;
        add_own_run(reader, &past->run, &classed);
        if (!work->curves_type && past->run.state == SX_STATE_COMPLETED)
            load_curves(reader, &past->run);
    }
    if (borrow && work->count == 1)
        borrow_cells(reader);
}

int sx_work_runs_load(struct sx_work_runs *work, struct sx_engine *engine,
                      struct sx_profile_key key, double input_bytes, bool borrow,
                      struct sx_error *err)
{
    struct work_reader reader = {.engine = engine, .work = work, .input_bytes = input_bytes};
    struct sx_run wanted = {.uid = key.uid, .key.kind = key.kind};
    struct sx_kind_profile evidence = {.input_bytes =
                                           NAN}; /* only its flags on the runs are wanted */
    int rc =
        SX_STORAGE_CALL(engine, 0, each_run_of_kind, &wanted, LATEST_RUNS, add_run, &reader, err);

    *work = (struct sx_work_runs){
        .uid = key.uid, .kind = key.kind, .work_hash = key.exact_hash, .busy_cpus = NAN};
    if (rc >= 0 && sx_evidence_summarize(&evidence, reader.runs, reader.count) < 0)
        rc = sx_fail_memory(err);
    if (rc >= 0 && reader.runs)
        summarize(&reader, borrow);
    free(reader.runs);
    return rc < 0 ? -1 : 0;
}
