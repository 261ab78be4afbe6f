#include "sextant/advice_print.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "common/array.h"
#include "common/escape.h"
#include "common/units.h"
#include "proto/wire.h"
#include "advice/node_group.h"
#include "advice/kind_profile.h"
#include "render/table.h"
#include "proto/client.h"
#include "sextant/cli.h"
#include "sextant/sbatch_script.h"

enum cell {
    TIME,
    TIME_P90,
    MEMORY,
    MEMORY_P90,
    WAIT,
    COST,
    CELL_COUNT
};

struct row {
    const char *type, *cell[CELL_COUNT], *note;
    double runs, chance;
    struct sx_shortstr label[CELL_COUNT];
};

#define COLUMN(member, heading, look)                                                              \
    {                                                                                              \
#member, heading, SX_TABLE_##look, offsetof(struct row, member)                            \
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
static int64_t job_id_of(const char *subject)
{
    return subject[strspn(subject, "0123456789_+[]-,%")] && !strchr(subject, ';') &&
                   !strstr(subject, ".batch")
               ? 0
               : sx_client_job_id(subject);
}

static json_object *ask(const struct sx_job_args *query, struct sx_error *err)
{
    int64_t id = job_id_of(query->job);
    json_object *request = sx_client_job_request("advise", id);

    if (id) {
        struct sx_job_request wish = {.memory = NAN,
                                      .limit = NAN,
                                      .deadline_s = query->deadline,
                                      .input_bytes = query->input_bytes};

        sx_fields_write(sx_job_request_fields, &wish, sx_json_set_object(request, "wish"));
    } else if (sx_sbatch_describe_script(query, request, err) < 0) {
        json_object_put(request);
        return NULL;
    }
    return sx_client_call(request, err);
}

static void fill_row(struct row *row, const json_object *type)
{
    const json_object *time = sx_json_get(type, "runtime_s"),
                      *memory = sx_json_get(type, "mem_bytes");
    double cost = sx_json_number(type, "cost", NAN);

    *row = (struct row){sx_json_string(type, "type", ""), .runs = sx_json_number(type, "runs", NAN),
                        .chance = sx_json_number(type, "chance_best", NAN)};
    row->label[TIME] = sx_units_duration(sx_json_number(time, "p50", NAN));
    row->label[TIME_P90] = sx_units_duration(sx_json_number(time, "p90", NAN));
    row->label[MEMORY] = sx_units_bytes(sx_json_number(memory, "p50", NAN));
    row->label[MEMORY_P90] = sx_units_bytes(sx_json_number(memory, "p90", NAN));
    row->label[WAIT] = sx_units_duration(sx_json_number(type, "wait_s", NAN));
    snprintf(row->label[COST].text, sizeof(row->label[COST].text),
             isnan(cost)   ? "unknown"
             : cost >= 100 ? "%.0f"
                           : "%.3g",
             cost);
    for (int i = 0; i < CELL_COUNT; i++)
        row->cell[i] = row->label[i].text;
    row->note = !json_object_get_boolean(sx_json_get(type, "allowed"))   ? "not open to this job"
                : !json_object_get_boolean(sx_json_get(type, "in_time")) ? "too slow"
                                                                         : "";
}

static void print_line(const char *lead, const char *text)
{
    if (!text)
        return;
    fputs(lead, stdout);
    sx_escape_print(stdout, text);
    putchar('\n');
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
    struct row rows[SX_MAX_NODE_GROUPS];
    int count = SX_MIN(sx_json_length(types), SX_MAX_NODE_GROUPS);

    printf(is_exact(answer) ? "Class: %s. From %.0f run%s"
                            : "Class: %s. A guess from similar jobs (%.0f run%s)",
           class ? class : "unknown", runs, runs == 1 ? "" : "s");
    if (!isnan(size))
        printf(", for an input of %s", sx_units_bytes(size).text);
    puts(".\n");
    for (int i = 0; i < count; i++)
        fill_row(&rows[i], json_object_array_get_idx(types, i));
    sx_table_print_text(&(struct sx_table){columns, rows, sizeof(*rows), count}, stdout);
}

static void print_advice(const json_object *answer)
{
    const char *best = sx_json_string(sx_json_get(answer, "best"), "type", NULL);
    bool soonest = !strcmp(sx_json_string(answer, "aim", ""), "soonest");

    print_table(answer, advice_columns);
    putchar('\n');
    print_line(soonest ? "Soonest done: " : "Cheapest in time: ", best);
    if (!best)
        puts(fits_any_type(answer) ? "No type can be named as the best for this request."
                                   : "No type meets this job's request.");
    print_line("Worth a try:  ", sx_json_string(sx_json_get(answer, "next"), "type", NULL));
    print_line("Ask for:      ", sx_json_string(answer, "ask_for", NULL));
    if (!is_exact(answer))
        puts("No lower limit is named until this very job has completed 3 times.");
}

static int show(const struct sx_job_args *query, bool advising)
{
    struct sx_error err;
    json_object *answer = ask(query, &err);

    if (!answer)
        return sx_cli_refuse(&err);
    if (query->json) {
        if (!advising) {
            json_object_object_add(answer, "predictions",
                                   json_object_get(sx_json_get(answer, "types")));
            json_object_object_del(answer, "types");
        }
        sx_cli_print_json(answer);
        return EXIT_SUCCESS;
    }
    if (sx_json_number(answer, "runs", 0) == 0 &&
        !(advising && sx_json_string(answer, "ask_for", NULL)))
        puts(job_id_of(query->job)
                 ? "Unknown: no job of this kind has run to its end yet."
                 : "Unknown: no job of yours with this script and name has run to its end yet.\n"
                   "If it was given its name on sbatch's command line, ask by its job id.");
    else if (advising)
        print_advice(answer);
    else
        print_table(answer, prediction_columns);
    json_object_put(answer);
    return EXIT_SUCCESS;
}

int sx_advice_print_prediction(const struct sx_job_args *query)
{
    return show(query, false);
}

int sx_advice_print(const struct sx_job_args *query)
{
    return show(query, true);
}
