#include "score/metrics.h"

#include <math.h>
#include <string.h>

#include "acct/values.h"
#include "common/array.h"
#include "common/cells.h"
#include "common/settings.h"
#include "common/units.h"

struct sheet {
    const struct sx_hierarchy *model;
    struct sx_cells cells;
    char delimiter;
    int width, needed; /* columns in all, and up to the last that is read */
    int id, idle, iowait, column[SX_MAX_CRITERIA];
};

static int column_named(const struct sx_cells *cells, const char *name)
{
    for (int i = 0; i < cells->count; i++)
        if (sx_same_name(sx_cells_trim(cells->cell[i]), name))
            return i;
    return -1;
}

/* Returns 1 if the line is the header, 0 if not, or -1. */
static int take_header(struct sheet *sheet, const char *line, struct sx_error *err)
{
    for (const char *delimiter = ",;\t|"; *delimiter; delimiter++) {
        if (sx_cells_split_csv(&sheet->cells, line, *delimiter) < 0 || sheet->cells.count < 2 ||
            (sheet->id = column_named(&sheet->cells, "id")) < 0)
            continue;
        sheet->delimiter = *delimiter;
        sheet->width = sheet->cells.count;
        sheet->idle = column_named(&sheet->cells, "idle_ratio");
        sheet->iowait = column_named(&sheet->cells, "iowait_ratio");
        for (int c = 0; c < sheet->model->count; c++)
            if ((sheet->column[c] = column_named(&sheet->cells, sheet->model->name[c])) < 0)
                return sx_fail(
                    err, EINVAL,
                    "there is no column '%s'; if it was not measured, add it with empty cells",
                    sheet->model->name[c]);
        sheet->needed = SX_MAX(sheet->id, SX_MAX(sheet->idle, sheet->iowait)) + 1;
        for (int c = 0; c < sheet->model->count; c++)
            sheet->needed = SX_MAX(sheet->needed, sheet->column[c] + 1);
        return 1;
    }
    return 0;
}

static int take_number(const struct sheet *sheet, int column, const char *name, double most,
                       double *out, struct sx_error *err)
{
    char *text = column >= 0 ? sx_cells_trim(sheet->cells.cell[column]) : NULL;

    *out = NAN;
    if (!text || sx_value_absent(text))
        return 0;
    *out = sx_units_parse_ratio(text);
    if (!(*out >= 0 && *out <= most))
        return sx_fail(err, EINVAL, "%s must be a number from 0 to %g, not '%.40s'", name, most,
                       text);
    return 0;
}

/* Returns 1 if it filled the row, 0 if there is none, or -1. */
static int take_row(struct sheet *sheet, const char *line, struct sx_metrics *row,
                    struct sx_error *err)
{
    struct sx_cells *cells = &sheet->cells;
    struct sx_point point;

    if (!line[strspn(line, " ,;\t|\"")])
        return 0;
    if (sx_cells_split_csv(cells, line, sheet->delimiter) < 0)
        return sx_fail(err, EINVAL, "its quotes are misplaced");
    while (cells->count > sheet->width && !*cells->cell[cells->count - 1])
        cells->count--;
    if (cells->count > sheet->width || cells->count < sheet->needed)
        return sx_fail(err, EINVAL, "it has %d cell%s for %d columns", cells->count,
                       cells->count == 1 ? "" : "s", sheet->width);
    row->id = sx_cells_trim(cells->cell[sheet->id]);
    if (!*row->id)
        return sx_fail(err, EINVAL, "it has no id");
    if (sx_same_name(row->id, "id"))
        return take_header(sheet, line, err) < 0 ? -1 : 0;
    for (int c = 0; c < sheet->model->count; c++)
        if (take_number(sheet, sheet->column[c], sheet->model->name[c], 1, &row->value[c], err) < 0)
            return -1;
    if (take_number(sheet, sheet->idle, "idle_ratio", 1e9, &point.idle, err) < 0 ||
        take_number(sheet, sheet->iowait, "iowait_ratio", 1e9, &point.iowait, err) < 0)
        return -1;
    row->class = sx_kmeans_class(sx_kmeans_reference(), point);
    return 1;
}

int sx_metrics_read(struct sx_stream *stream, const struct sx_hierarchy *model,
                    void (*visit)(const struct sx_metrics *row, void *context), void *context,
                    struct sx_error *err)
{
    struct sheet sheet = {model};
    struct sx_metrics row;
    char *line;
    int rc;

    while ((rc = sx_stream_line(stream, &line, err)) > 0) {
        bool headed = sheet.delimiter;

        if ((rc = headed ? take_row(&sheet, line, &row, err) : take_header(&sheet, line, err)) <
            0) {
            sx_error_set(err, EINVAL, "line %ld: %s", sx_stream_lines(stream), err->text);
            break;
        }
        if (headed && rc > 0)
            visit(&row, context);
    }
    sx_cells_clear(&sheet.cells);
    return rc == 0 && !sheet.delimiter
               ? sx_fail(err, EINVAL, "no header with a column 'id' was found")
               : rc;
}
