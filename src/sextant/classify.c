#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "classify/classify.h"
#include "classify/nearest.h"
#include "classify/step_totals.h"
#include "common/array.h"
#include "common/units.h"
#include "formats/curve_set.h"
#include "render/table.h"
#include "proto/client.h"
#include "sextant/cli.h"
#include "sextant/commands.h"

enum {
    LIBRARY = 0x100,
    METRIC,
    OTHER_TYPE,
    CURVES,
    JSON
};

enum {
    FILE_COLUMNS = 4
};

struct classify_args {
    const char *path, *library;
    struct sx_nearest_opts opts;
    bool json, curves;
};

struct classify_row {
    const char *run, *class, *nearest;
    double distance;
    /* Only for a job's steps, whose class is the job's. */
    const char *step_class;
    double gpus, gpus_used, gpu_busy, gpu_bytes;
};

/* The runs of a file, or the steps of a job. */
struct classified_runs {
    struct sx_curve_set set;
    struct classify_row *rows;
    int count;
    bool of_job, has_gpus;
};

static error_t parse_option(int key, char *text, struct argp_state *state)
{
    struct classify_args *args = state->input;

    if (key == LIBRARY)
        args->library = text;
    else if (key == METRIC)
        args->opts.metric = sx_cli_choice(state, "--metric", text, sx_metric_names);
    else if (key == OTHER_TYPE)
        args->opts.other_type = true;
    else if (key == CURVES)
        args->curves = true;
    else if (key == JSON)
        args->json = true;
    else if (key == ARGP_KEY_END && args->opts.other_type && !args->library)
        argp_error(state, "--other-type needs --library");
    else if (key == ARGP_KEY_SUCCESS && args->library && !strcmp(args->library, "-") &&
             !strcmp(args->path, "-"))
        argp_error(state, "only one of the files can be stdin");
    else
        return sx_cli_one_argument(state, key, text, "job's id or file of curves", &args->path);
    return 0;
}

static void show(const struct classify_args *args, const struct classified_runs *runs)
{
#define AT(member) offsetof(struct classify_row, member)
    struct sx_table_column columns[] = {
        {"run", "RUN", SX_TABLE_TEXT, AT(run)},
        {"class", "CLASS", SX_TABLE_TEXT, AT(class)},
        {"nearest", args->library ? "NEAREST" : NULL, SX_TABLE_TEXT, AT(nearest)},
        {"distance", args->library ? "DISTANCE" : NULL, SX_TABLE_AMOUNT, AT(distance)},
        {"step_class", "STEP ALONE", SX_TABLE_TEXT, AT(step_class)},
        {"gpus", runs->has_gpus ? "GPUS" : NULL, SX_TABLE_COUNT, AT(gpus)},
        {"gpus_used", runs->has_gpus ? "USED" : NULL, SX_TABLE_COUNT, AT(gpus_used)},
        {"gpu_busy", runs->has_gpus ? "BUSY" : NULL, SX_TABLE_PERCENT, AT(gpu_busy)},
        {"gpu_mem_peak_bytes", runs->has_gpus ? "GPU MEMORY" : NULL, SX_TABLE_BYTES, AT(gpu_bytes)},
        {0}};
    const struct sx_table table = {.columns = columns,
                                   .rows = runs->rows,
                                   .row_size = sizeof(*runs->rows),
                                   .count = runs->count};

    if (!runs->of_job)
        columns[FILE_COLUMNS] = (struct sx_table_column){0};
    if (!args->json) {
        sx_table_print_text(&table, stdout);
        return;
    }
    sx_table_print_json(&table, "runs", stdout);
}

static int add_step(struct classified_runs *runs, const json_object *step, enum sx_metric metric,
                    struct sx_error *err)
{
    struct sx_usage usage;
    char name[320], task[16] = "", part[16] = "batch";

    sx_fields_read(sx_usage_fields, &usage, step);
    if (usage.task >= 0)
        snprintf(task, sizeof(task), "_%d", usage.task);
    if (usage.step != SX_BATCH_STEP)
        snprintf(part, sizeof(part), "%d", usage.step);
    snprintf(name, sizeof(name), "%lld%s.%s@%s", (long long)usage.id, task, part, usage.node);

    struct sx_curves *run =
        sx_curve_set_add(&runs->set, name, sx_json_string(step, "type", ""), err);

    if (!run)
        return -1;
    if (runs->count < runs->set.count && !SX_PUSH(runs->rows, runs->count))
        return sx_fail_memory(err);
    /* Of a job that was requeued, the last run stays. */
    free(run->points);
    run->points = sx_fields_read_all(sx_usage_point_fields, sizeof(*run->points),
                                     sx_json_get(step, "points"), &run->count);
    run->cpus = usage.cpus;
    if (!run->points || !run->count)
        return sx_fail(err, EPROTO, "the step %s has no curves", name);

    struct sx_gpu_usage gpu = usage.gpu.count > 0 ? usage.gpu : sx_gpu_usage_unknown(0);

    runs->has_gpus |= gpu.count > 0;
    runs->rows[run - runs->set.runs] = (struct classify_row){
        .class = sx_job_class_names[sx_job_class_parse(sx_json_string(step, "class", NULL))],
        .step_class = sx_job_class_names[sx_classify_step(&usage, run, metric)],
        .gpus = gpu.count,
        .gpus_used = gpu.used,
        .gpu_busy = gpu.busy,
        .gpu_bytes = gpu.peak_bytes};
    return 0;
}

static int read_file(struct classified_runs *runs, const struct classify_args *args,
                     struct sx_error *err)
{
    if (sx_curve_set_read(&runs->set, args->path, err) < 0)
        return -1;
    if (!SX_NEW(runs->rows, runs->set.count))
        return sx_fail_memory(err);
    runs->count = runs->set.count;
    for (int i = 0; !args->curves && i < runs->count; i++)
        runs->rows[i].class = sx_job_class_names[sx_classify(&(struct sx_classify_input){
            .curves = &runs->set.runs[i], .metric = args->opts.metric})];
    return 0;
}

/* A file goes before a job of the same name. */
static int read_runs(struct classified_runs *runs, const struct classify_args *args,
                     struct sx_error *err)
{
    const char *source = args->path, *task = strchr(source, '_');

    if (source[strspn(source, "0123456789_")] || !sx_client_job_id(source) ||
        access(source, F_OK) == 0)
        return read_file(runs, args, err);
    runs->of_job = true;

    json_object *request = sx_client_job_request("curves", sx_client_job_id(source));

    sx_json_set_number(request, "task", task ? sx_units_parse_number(task + 1) : NAN);

    json_object *answer = sx_client_call(request, err), *steps = sx_json_get(answer, "steps");
    int rc = answer ? 0 : -1;

    for (int i = 0; rc == 0 && i < sx_json_length(steps); i++)
        rc = add_step(runs, json_object_array_get_idx(steps, i), args->opts.metric, err);
    if (json_object_get_boolean(sx_json_get(answer, "cut")))
        sx_cli_warn("these are the first %d steps; name a task to see its own", runs->count);
    json_object_put(answer);
    return rc;
}

static int classify(const struct classify_args *args, struct sx_error *err)
{
    struct classified_runs runs = {0};
    struct sx_curve_set library = {0};
    struct sx_nearest *found = NULL;
    int rc = read_runs(&runs, args, err);

    if (rc == 0 && args->library)
        rc = sx_curve_set_read(&library, args->library, err);
    if (rc == 0 && !SX_NEW(found, runs.count))
        rc = sx_fail_memory(err);
    if (rc == 0 && args->curves) {
        sx_curve_set_print(&runs.set, stdout);
    } else if (rc == 0 && (rc = sx_nearest_find(runs.set.runs, runs.count, library.runs,
                                                library.count, args->opts, found, err)) == 0) {
        for (int i = 0; i < runs.count; i++) {
            runs.rows[i].run = runs.set.runs[i].run;
            runs.rows[i].nearest =
                library.runs && found[i].nearest >= 0 ? library.runs[found[i].nearest].run : NULL;
            runs.rows[i].distance = found[i].distance;
        }
        show(args, &runs);
    }
    free(runs.rows);
    free(found);
    sx_curve_set_clear(&runs.set);
    sx_curve_set_clear(&library);
    return rc;
}

int sx_command_classify(int argc, char **argv)
{
    static const struct argp_option options[] = {
        {"library", LIBRARY, "FILE", 0, "Known runs, among which to find each run's nearest"},
        {"metric", METRIC, "NAME", 0, "auto (the default), frechet, euclidean or lcss"},
        {"other-type", OTHER_TYPE, NULL, 0, "Look only at runs on another node type"},
        {"curves", CURVES, NULL, 0, "Print the curves themselves, as CSV"},
        {"json", JSON, NULL, 0, "Print one JSON object"},
        {0}};
    static const struct argp parser = {
        .options = options,
        .parser = parse_option,
        .args_doc = "JOBID\nFILE",
        .doc = "Says whether each run is CPU-bound, I/O-bound, mixed, GPU-bound or idle.\vFILE has "
               "a row for each "
               "sample: "
               "run, type, t_s, cpu, iowait, mem, disk_mbps, net_mbps."};
    struct classify_args args = {0};
    struct sx_error err;

    argp_parse(&parser, argc, argv, 0, NULL, &args);
    return classify(&args, &err) < 0 ? sx_cli_refuse(&err) : EXIT_SUCCESS;
}
