#include "formats/curve_set.h"

#include <math.h>
#include <stdlib.h>
#include <strings.h>

#include "common/array.h"
#include "common/error.h"
#include "csv/reader.h"
#include "common/escape.h"

#define MAX_VALUE 1e12
#define MAX_SHARE 1.05 /* counters that are read a moment apart can add up to over 1 */

enum {
    MAX_ROWS = 10000000,
    MAX_RUNS = 200000
};

/* The channels are in their own order. */
enum {
    RUN,
    TYPE,
    TIME,
    CHANNEL,
    CPUS = CHANNEL + SX_CHANNELS
};

static const struct sx_csv_column columns[] = {
    {"run", SX_CSV_REQUIRED},       {"type", SX_CSV_OPTIONAL},     {"t_s", SX_CSV_REQUIRED},
    {"cpu", SX_CSV_MAY_BE_EMPTY},   {"iowait", SX_CSV_OPTIONAL},   {"mem", SX_CSV_OPTIONAL},
    {"disk_mbps", SX_CSV_OPTIONAL}, {"net_mbps", SX_CSV_OPTIONAL}, {"cpu_wait", SX_CSV_OPTIONAL},
    {"gpu", SX_CSV_OPTIONAL},       {"cpus", SX_CSV_OPTIONAL},
};

struct sx_curves *sx_curve_set_add(struct sx_curve_set *set, const char *name, const char *type,
                                   struct sx_error *err)
{
    int number = sx_strtab_add(&set->names, name), type_number;

    if (number == MAX_RUNS) {
        sx_error_set(err, E2BIG, "there are more runs than the limit of %d", MAX_RUNS);
    } else if (number < 0 || (type_number = sx_strtab_add(&set->types, type)) < 0 ||
               (number == set->count && !SX_PUSH(set->runs, set->count))) {
        sx_error_set(err, ENOMEM, "out of memory");
    } else {
        struct sx_curves *run = &set->runs[number];

        run->run = set->names.text[number];
        if (!run->type || !*run->type)
            run->type = set->types.text[type_number];
        if (!*type || !strcasecmp(run->type, type))
            return run;
        sx_error_set(err, EINVAL, "the run '%.80s' is on both '%.80s' and '%.80s'", run->run,
                     run->type, type);
    }
    return NULL;
}

static int read_point(struct sx_csv_reader *row, void *context, struct sx_error *err)
{
    struct sx_curves *run =
        sx_curve_set_add(context, sx_csv_text(row, RUN), sx_csv_text(row, TYPE), err);
    struct sx_usage_point point, *added;
    double cpus;

    if (!run || sx_csv_number(row, TIME, 0, MAX_VALUE, &point.t, err) < 0 ||
        sx_csv_number(row, CPUS, 0, 1e9, &cpus, err) < 0)
        return -1;
    run->cpus = (int)fmax(run->cpus, cpus);
    for (int c = 0; c < SX_CHANNELS; c++)
        if ((c == SX_CHANNEL_DISK || c == SX_CHANNEL_NET
                 ? sx_csv_number(row, CHANNEL + c, 0, MAX_VALUE, &point.value[c], err)
                 : sx_csv_ratio(row, CHANNEL + c, c == SX_CHANNEL_CPU_WAIT ? MAX_VALUE : MAX_SHARE,
                                &point.value[c], err)) < 0)
            return -1;
    if (!(added = SX_PUSH(run->points, run->count)))
        return sx_fail_memory(err);
    *added = point;
    return 0;
}

static int by_time(const void *left, const void *right)
{
    const struct sx_usage_point *a = left, *b = right;

    return (a->t > b->t) - (a->t < b->t);
}

/* A sample that is there twice counts once. Two that differ are most likely of two runs. */
static int sort_points(struct sx_curves *run, const char *path, struct sx_error *err)
{
    int kept = 1;

    sx_array_sort(run->points, run->count, sizeof(*run->points), by_time);
    for (int i = 1; i < run->count; i++) {
        const struct sx_usage_point *last = &run->points[kept - 1], *point = &run->points[i];

        if (point->t > last->t) {
            run->points[kept++] = *point;
            continue;
        }
        for (int c = 0; c < SX_CHANNELS; c++)
            if (fabs(point->value[c] - last->value[c]) > 0)
                return sx_fail(err, EINVAL, "%s: the run '%.80s' has two different samples at %g s",
                               path, run->run, point->t);
    }
    run->count = kept;
    return 0;
}

int sx_curve_set_read(struct sx_curve_set *set, const char *path, struct sx_error *err)
{
    static const struct sx_csv_schema form = {
        .columns = columns, .count = SX_COUNT(columns), .max_rows = MAX_ROWS, .on_row = read_point};
    int rc = sx_csv_read(path, &form, set, err);

    for (int i = 0; rc == 0 && i < set->count; i++)
        rc = sort_points(&set->runs[i], path, err);
    return rc;
}

void sx_curve_set_print(const struct sx_curve_set *set, FILE *out)
{
    for (int c = 0; c < SX_COUNT(columns); c++)
        fprintf(out, "%s%s", c ? "," : "", columns[c].name);
    for (const struct sx_curves *run = set->runs; run < set->runs + set->count; run++) {
        for (int i = 0; i < run->count; i++) {
            fputc('\n', out);
            sx_escape_print_cell(out, run->run);
            fputc(',', out);
            sx_escape_print_cell(out, run->type);
            fprintf(out, ",%.6f", run->points[i].t);
            for (int c = 0; c < SX_CHANNELS; c++)
                fprintf(out, isnan(run->points[i].value[c]) ? "," : ",%.6f",
                        run->points[i].value[c]);
            fprintf(out, run->cpus > 0 ? ",%d" : ",", run->cpus);
        }
    }
    fputc('\n', out);
}

void sx_curve_set_clear(struct sx_curve_set *set)
{
    for (int i = 0; i < set->count; i++)
        free(set->runs[i].points);
    free(set->runs);
    sx_strtab_clear(&set->names);
    sx_strtab_clear(&set->types);
    *set = (struct sx_curve_set){0};
}
