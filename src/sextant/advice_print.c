#include "sextant/advice_print.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "advice/node_group.h"
#include "common/array.h"
#include "common/file.h"
#include "job/class.h"
#include "job/kind_catalog.h"
#include "proto/client.h"
#include "proto/wire.h"
#include "render/table.h"
#include "sextant/cli.h"
#include "sextant/gpu_print.h"
#include "sextant/counts_print.h"
#include "sextant/partition_limits.h"
#include "sextant/sbatch_help.h"
#include "sextant/script_inputs.h"

enum {
    MAX_SCRIPT_BYTES = 64 << 20
};

enum cell {
    TIME,
    TIME_P90,
    MEMORY,
    MEMORY_P90,
    WAIT,
    COST,
    CELL_COUNT
};

struct advice_row {
    const char *type, *cell[CELL_COUNT], *note;
    double runs, chance;
    struct sx_shortstr label[CELL_COUNT];
};

#define COLUMN(member, heading, format)                                                            \
    {                                                                                              \
#member, heading, SX_TABLE_##format, offsetof(struct advice_row, member)                   \
    }

static const struct sx_table_column prediction_columns[] = {
    COLUMN(type, "Type", TEXT),
    COLUMN(runs, "Runs", COUNT),
    COLUMN(cell[TIME], "Time p50", TEXT),
    COLUMN(cell[TIME_P90], "Time p90", TEXT),
    COLUMN(cell[MEMORY], "Memory p50", TEXT),
    COLUMN(cell[MEMORY_P90], "Memory p90", TEXT),
    {0},
};

static const struct sx_table_column advice_columns[] = {
    COLUMN(type, "Type", TEXT),
    COLUMN(runs, "Runs", COUNT),
    COLUMN(cell[TIME], "Time p50", TEXT),
    COLUMN(cell[TIME_P90], "Time p90", TEXT),
    COLUMN(cell[WAIT], "Wait", TEXT),
    COLUMN(cell[COST], "Cost", TEXT),
    COLUMN(chance, "Chance it is best", PERCENT),
    COLUMN(note, "", TEXT),
    {0},
};

/* A name such as 01_align.sh is a script's, though it starts as a task's id does. */
static int64_t job_id_of(const char *job)
{
    return job[strspn(job, "0123456789_+[]-,%")] && !strchr(job, ';') && !strstr(job, ".batch")
               ? 0
               : sx_client_job_id(job);
}

/* The command's options override the job's own. */
static void write_request(json_object *message, struct sx_job_request request,
                          const struct sx_job_args *args)
{
    request.deadline_s = isnan(args->deadline) ? request.deadline_s : args->deadline;
    request.input_bytes = args->input_bytes;
    sx_job_request_write(&request, sx_json_set_object(message, "request"));
}

static int write_script(json_object *message, const struct sx_job_args *args, struct sx_error *err)
{
    static const struct sx_field kind_fields[] = {
        SX_FIELD(struct sx_kind, name_hash), SX_FIELD(struct sx_kind, exact_hash), {0}};
    char folder[PATH_MAX], partition[256];
    struct sx_sbatch_script script = {0};

    if (!getcwd(folder, sizeof(folder)))
        return sx_fail(err, errno, "cannot find the working folder: %s", strerror(errno));

    char *text = sx_file_read(args->job, MAX_SCRIPT_BYTES, err);
    struct sx_sbatch_call call = {.path = args->job,
                                  .text = text,
                                  .arguments = args->arguments,
                                  .argument_count = args->argument_count,
                                  .environment = environ,
                                  .folder = folder};
    int rc = text ? sx_sbatch_script_parse(&script, &call, err) : -1;

    if (rc == 0 && (rc = sx_sbatch_help_check(&script.directives, args->job, err)) == 0) {
        sx_partition_limits_apply(&script, partition, sizeof(partition));
        sx_form_write(&script.kind, getuid(), NAN, message);
        sx_script_inputs_write(&script, &call, message);
        sx_fields_write(kind_fields, &script.kind, message);
        script.request.work_hash = script.kind.work_hash;
        script.request.reads_counts = sx_script_reads_counts(text);
        write_request(message, script.request, args);
    }
    sx_sbatch_script_clear(&script);
    free(text);
    return rc;
}

static json_object *ask_daemon(const struct sx_job_args *args, struct sx_error *err)
{
    int64_t id = job_id_of(args->job);
    json_object *message = sx_client_job_request("advise", id);

    if (id) {
        write_request(message, sx_job_request_empty(), args);
    } else if (write_script(message, args, err) < 0) {
        json_object_put(message);
        return NULL;
    }
    return sx_client_call(message, err);
}

static void fill_row(struct advice_row *row, const json_object *type)
{
    const json_object *time = sx_json_get(type, "runtime_s"),
                      *memory = sx_json_get(type, "mem_bytes");

    *row = (struct advice_row){.type = sx_json_string(type, "type", ""),
                               .runs = sx_json_number(type, "runs", NAN),
                               .chance = sx_json_number(type, "chance_best", NAN)};
    row->label[TIME] = sx_units_duration(sx_json_number(time, "p50", NAN));
    row->label[TIME_P90] = sx_units_duration(sx_json_number(time, "p90", NAN));
    row->label[MEMORY] = sx_units_bytes(sx_json_number(memory, "p50", NAN));
    row->label[MEMORY_P90] = sx_units_bytes(sx_json_number(memory, "p90", NAN));
    row->label[WAIT] = sx_units_duration(sx_json_number(type, "wait_s", NAN));
    row->label[COST] = sx_counts_cost_label(sx_json_number(type, "cost", NAN));
    for (int i = 0; i < CELL_COUNT; i++)
        row->cell[i] = row->label[i].text;
    row->note = !json_object_get_boolean(sx_json_get(type, "allowed")) ? "not open to this job"
                : json_object_get_boolean(sx_json_get(type, "gpu_may_not_fit"))
                    ? "its GPU may be too small"
                : !json_object_get_boolean(sx_json_get(type, "in_time")) ? "too slow"
                                                                         : "";
}

static bool is_exact(const json_object *answer)
{
    return !strcmp(sx_json_string(answer, "evidence", ""), "exact");
}

static bool fits_any_type(const json_object *answer)
{
    const json_object *types = sx_json_get(answer, "types");

    for (int i = 0; i < sx_json_length(types); i++)
        if (json_object_get_boolean(sx_json_get(json_object_array_get_idx(types, i), "allowed")))
            return true;
    return false;
}

static void print_table(const json_object *answer, const struct sx_table_column *columns)
{
    const json_object *types = sx_json_get(answer, "types");
    const char *class =
        sx_job_class_labels[sx_job_class_parse(sx_json_string(answer, "class", NULL))];
    double runs = sx_json_number(answer, "runs", 0),
           size = sx_json_number(answer, "input_bytes", NAN);
    struct advice_row rows[SX_MAX_NODE_GROUPS];
    int count = SX_MIN(sx_json_length(types), SX_MAX_NODE_GROUPS);

    printf(is_exact(answer) ? "Class: %s. From %.0f run%s"
                            : "Class: %s. A guess from similar jobs (%.0f run%s)",
           class ? class : "unknown", runs, runs == 1 ? "" : "s");
    if (!isnan(size))
        printf(", for an input of %s", sx_units_bytes(size).text);
    puts(".\n");
    for (int i = 0; i < count; i++)
        fill_row(&rows[i], json_object_array_get_idx(types, i));
    sx_table_print_text(
        &(struct sx_table){
            .columns = columns, .rows = rows, .row_size = sizeof(*rows), .count = count},
        stdout);
}

static void print_advice(const json_object *answer)
{
    const char *best = sx_json_string(sx_json_get(answer, "best"), "type", NULL);
    bool soonest = !strcmp(sx_json_string(answer, "aim", ""), "soonest");

    print_table(answer, advice_columns);
    putchar('\n');
    sx_cli_print_line(soonest ? "Soonest done: " : "Cheapest in time: ", best);
    if (!best)
        puts(fits_any_type(answer) ? "No type can be named as the best for this request."
                                   : "No type meets this job's request.");
    sx_counts_print(answer, soonest);
    sx_cli_print_line("Ask for:      ", sx_json_string(answer, "ask_for", NULL));
    if (!is_exact(answer))
        puts("Limits are lowered with care until this very job has completed 3 times.");
    sx_gpu_print_advice(answer);
}

/* For a job whose kind has not run. */
static void print_estimate(const json_object *estimate, bool by_id)
{
    const char *basis = sx_json_string(estimate, "basis", "");
    const json_object *time = sx_json_get(estimate, "runtime_s"),
                      *memory = sx_json_get(estimate, "mem_bytes");

    puts(by_id ? "No job of this kind has run to its end yet."
               : "No job of yours with this script and name has run to its end yet.\n"
                 "If it was given its name on sbatch's command line, ask by its job id.");
    printf("A guess from %s: about %s, and 9 times in 10 at most %s.\n",
           !strcmp(basis, "hint")      ? "--sextant-runtime"
           : !strcmp(basis, "cluster") ? "its time limit and the cluster's jobs"
                                       : "your other jobs",
           sx_units_duration(sx_json_number(time, "p50", NAN)).text,
           sx_units_duration(sx_json_number(time, "p90", NAN)).text);
    if (!isnan(sx_json_number(memory, "p50", NAN)))
        printf("Its memory: about %s, and 9 times in 10 at most %s.\n",
               sx_units_bytes(sx_json_number(memory, "p50", NAN)).text,
               sx_units_bytes(sx_json_number(memory, "p90", NAN)).text);
}

/* With no history on any type, the estimate is the one prediction. */
static void name_predictions(json_object *answer)
{
    json_object *types = json_object_get(sx_json_get(answer, "types"));
    json_object *estimate = sx_json_get(answer, "estimate");

    if (types && estimate && sx_json_length(types) == 0) {
        json_object *any = sx_json_push_object(types);

        sx_json_set_string(any, "type", NULL);
        sx_json_set_number(any, "runs", 0);
        json_object_object_foreach (estimate, key, value) {
            if (any)
                json_object_object_add(any, key, json_object_get(value));
        }
    }
    json_object_object_add(answer, "predictions", types);
    json_object_object_del(answer, "types");
}

static int print_answer(const struct sx_job_args *args, bool advising)
{
    struct sx_error err;
    json_object *answer = ask_daemon(args, &err);

    if (!answer)
        return sx_cli_refuse(&err);
    if (args->json) {
        if (!advising)
            name_predictions(answer);
        sx_cli_print_json(answer);
        return EXIT_SUCCESS;
    }
    if (sx_json_number(answer, "runs", 0) == 0 &&
        !(advising && sx_json_string(answer, "ask_for", NULL)))
        print_estimate(sx_json_get(answer, "estimate"), job_id_of(args->job) != 0);
    else if (advising)
        print_advice(answer);
    else
        print_table(answer, prediction_columns);
    json_object_put(answer);
    return EXIT_SUCCESS;
}

int sx_advice_print_prediction(const struct sx_job_args *args)
{
    return print_answer(args, false);
}

int sx_advice_print(const struct sx_job_args *args)
{
    return print_answer(args, true);
}
