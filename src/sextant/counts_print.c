#include "sextant/counts_print.h"

#include <math.h>
#include <string.h>

#include "common/escape.h"
#include "render/table.h"

enum {
    CURVE_WIDTH = 24
};

struct count_row {
    const char *type, *cost, *curve;
    double nodes, cpus, runs, time_s, wait_s, memory_bytes;
};

/* Holds the text of one row at a time. */
struct count_table {
    const json_object *counts;
    double longest_s;
    struct count_row row;
    struct sx_shortstr cost;
    char curve[CURVE_WIDTH + sizeof(" too slow")];
};

#define COLUMN(member, heading, format)                                                            \
    {                                                                                              \
#member, heading, SX_TABLE_##format, offsetof(struct count_row, member)                    \
    }

static const struct sx_table_column columns[] = {
    COLUMN(type, "Type", TEXT),
    COLUMN(nodes, "Nodes", COUNT),
    COLUMN(cpus, "CPUs", COUNT),
    COLUMN(runs, "Runs", COUNT),
    COLUMN(time_s, "Time", DURATION),
    COLUMN(wait_s, "Wait", DURATION),
    COLUMN(cost, "Cost", TEXT),
    COLUMN(memory_bytes, "Memory", BYTES),
    COLUMN(curve, "Scaling of time", TEXT),
    {0},
};

struct sx_shortstr sx_counts_cost_label(double cost)
{
    struct sx_shortstr label;

    snprintf(label.text, sizeof(label.text),
             isnan(cost)   ? "unknown"
             : cost >= 100 ? "%.0f"
                           : "%.3g",
             cost);
    return label;
}

static const void *make_row(void *context, int index)
{
    struct count_table *table = context;
    const json_object *count = json_object_array_get_idx(table->counts, index);
    double time_s = sx_json_number(count, "runtime_s", NAN);
    int width = (int)fmin(fmax(round(CURVE_WIDTH * time_s / table->longest_s), 1), CURVE_WIDTH);

    table->cost = sx_counts_cost_label(sx_json_number(count, "cost", NAN));
    table->row = (struct count_row){.type = sx_json_string(count, "type", ""),
                                    .cost = table->cost.text,
                                    .curve = table->curve,
                                    .nodes = sx_json_number(count, "nodes", NAN),
                                    .cpus = sx_json_number(count, "cpus", NAN),
                                    .runs = sx_json_number(count, "runs", NAN),
                                    .time_s = time_s,
                                    .wait_s = sx_json_number(count, "wait_s", NAN),
                                    .memory_bytes = sx_json_number(count, "mem_bytes", NAN)};
    memset(table->curve, table->row.runs > 0 ? '#' : '-', width);
    snprintf(table->curve + width, sizeof(table->curve) - width, "%s",
             json_object_get_boolean(sx_json_get(count, "in_time")) ? "" : " too slow");
    return &table->row;
}

static void print_option(const char *lead, const json_object *option, bool with_count)
{
    double nodes = sx_json_number(option, "nodes", NAN), cpus = sx_json_number(option, "cpus", NAN);
    const char *options = sx_json_string(option, "ask_for", NULL);

    if (!option)
        return;
    fputs(lead, stdout);
    if (with_count)
        printf("%.0f %s%s of ", nodes > 1 ? nodes : cpus, nodes > 1 ? "node" : "CPU",
               cpus > 1 ? "s" : "");
    sx_escape_print(stdout, sx_json_string(option, "type", ""));
    if (options) {
        fputs(", with ", stdout);
        sx_escape_print(stdout, options);
    }
    putchar('\n');
}

void sx_counts_print(const json_object *answer, bool soonest)
{
    struct count_table table = {.counts = sx_json_get(answer, "counts")};
    int count = sx_json_length(table.counts);

    for (int i = 0; i < count; i++)
        table.longest_s =
            fmax(table.longest_s,
                 sx_json_number(json_object_array_get_idx(table.counts, i), "runtime_s", 0));
    if (count > 0) {
        puts("\nOn other counts (# has run, - is estimated):\n");
        sx_table_print_text(
            &(struct sx_table){
                .columns = columns, .count = count, .make_row = make_row, .context = &table},
            stdout);
        putchar('\n');
        print_option(soonest ? "Soonest of all: " : "Cheapest of all: ",
                     sx_json_get(answer, "best_count"), true);
    }
    print_option("Worth a try:  ", sx_json_get(answer, "next"), count > 0);
}
