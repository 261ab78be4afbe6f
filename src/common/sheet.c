#include "common/sheet.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "acct/values.h"
#include "common/array.h"
#include "common/cells.h"
#include "common/error.h"
#include "common/numerals.h"
#include "common/settings.h"
#include "common/units.h"

enum {
    MAX_TITLE_LINES = 1000
};

struct sx_sheet {
    const struct sx_sheet_form *form;
    struct sx_stream *stream;
    struct sx_cells cells;
    struct sx_numerals numerals;
    char *record; /* the row's text; room for SX_MAX_LINE */
    long line, rows;
    char delimiter;     /* 0 before the header */
    int width, needed;  /* columns in all, and up to the last that is read */
    int *place, *trial; /* by column of the form: its cell, or -1 */
    int key;            /* a column that every header has */
    struct {
        long line;
        int found, missing;
    } nearest; /* of the lines that were not quite the header */
};

static int split(struct sx_sheet *sheet, const char *text, char delimiter)
{
    struct sx_cells *cells = &sheet->cells;
    int kept = 0;

    if (!strchr(text, '"') ? sx_cells_split(cells, text, (char[]){delimiter, '\0'}) < 0
                           : sx_cells_split_csv(cells, text, delimiter) < 0)
        return -1;
    for (int i = 0; i < cells->count; i++)
        if (delimiter != ' ' || *cells->cell[i])
            cells->cell[kept++] = sx_cells_trim(cells->cell[i]);
    cells->count = kept;
    return 0;
}

/* Looks for the form's columns among the cells. Returns 1 if all that it needs are there, 0 if not,
 * or -1. */
static int match(struct sx_sheet *sheet, struct sx_error *err)
{
    int found = 0, missing = -1, twice = -1;

    for (int c = sheet->form->count - 1; c >= 0; c--) {
        sheet->trial[c] = -1;
        for (int i = 0; i < sheet->cells.count; i++) {
            if (sx_same_name(sheet->cells.cell[i], sheet->form->columns[c].name)) {
                twice = sheet->trial[c] >= 0 ? c : twice;
                sheet->trial[c] = i;
            }
        }
        found += sheet->trial[c] >= 0;
        if (sheet->trial[c] < 0 && sheet->form->columns[c].need != SX_SHEET_OPTIONAL)
            missing = c;
    }
    if (missing < 0 && twice >= 0)
        return sx_fail(err, EINVAL, "two columns are named '%s'", sheet->form->columns[twice].name);
    if (missing >= 0 && found > sheet->nearest.found) {
        sheet->nearest.line = sheet->line;
        sheet->nearest.found = found;
        sheet->nearest.missing = missing;
    }
    return missing < 0;
}

/* Returns 1 if the line is a header, 0 if not, or -1. */
static int take_header(struct sx_sheet *sheet, const char *line, struct sx_error *err)
{
    line += *line == '#';
    for (const char *delimiter = ",;\t| "; *delimiter; delimiter++) {
        int rc = split(sheet, line, *delimiter) < 0 ? 0 : match(sheet, err);

        if (rc < 0)
            return -1;
        if (rc == 0)
            continue;
        sheet->delimiter = *delimiter;
        sheet->numerals = (struct sx_numerals){.semicolons = *delimiter == ';'};
        sheet->width = sheet->cells.count;
        sheet->needed = 0;
        for (int c = 0; c < sheet->form->count; c++) {
            sheet->place[c] = sheet->trial[c];
            sheet->needed = SX_MAX(sheet->needed, sheet->place[c] + 1);
        }
        return 1;
    }
    return 0;
}

/* Cuts the row, reading on while a quoted cell has line breaks. */
static int split_row(struct sx_sheet *sheet, const char *line, struct sx_error *err)
{
    size_t length = 0;
    char *more;

    for (;;) {
        if (length + strlen(line) >= SX_MAX_LINE)
            return sx_fail(err, E2BIG, "the row is longer than the limit of 1 MiB");

        int quotes = 0;

        for (; *line; line++) {
            quotes += *line == '"';
            sheet->record[length++] = *line;
        }
        sheet->record[length] = '\0';
        /* An even number of quotes leaves an open cell open. */
        if (sheet->line == sx_stream_lines(sheet->stream) || quotes % 2) {
            if (split(sheet, sheet->record, sheet->delimiter) == 0)
                return 0;
            if (errno != EAGAIN)
                return sx_fail(err, EINVAL, "its quotes are misplaced");
        }

        int rc = sx_stream_line(sheet->stream, &more, err);

        if (rc <= 0)
            return rc < 0 ? -1 : sx_fail(err, EINVAL, "a quote is never closed");
        sheet->record[length++] = '\n';
        line = more;
    }
}

static int take_row(struct sx_sheet *sheet, const char *line, void *context, struct sx_error *err)
{
    const struct sx_sheet_form *form = sheet->form;
    struct sx_cells *cells = &sheet->cells;

    /* Files that were joined have a header each. */
    if (strcasestr(line, form->columns[sheet->key].name)) {
        int rc = take_header(sheet, line, err);

        if (rc != 0)
            return rc;
    }
    if (*line == '#' && (!line[1] || line[1] == ' ' || !strchr(line, sheet->delimiter)))
        return 0;
    if (split_row(sheet, line, err) < 0)
        return -1;
    while (cells->count > sheet->width && !*cells->cell[cells->count - 1])
        cells->count--;
    if (cells->count > sheet->width || cells->count < sheet->needed)
        return sx_fail(err, EINVAL, "it has %d cell%s for %d columns", cells->count,
                       cells->count == 1 ? "" : "s", sheet->width);
    for (int c = 0; c < form->count; c++)
        if (form->columns[c].need == SX_SHEET_FILLED && !*sx_sheet_text(sheet, c))
            return sx_fail(err, EINVAL, "it has no %s", form->columns[c].name);
    if (form->most_rows && ++sheet->rows > form->most_rows)
        return sx_fail(err, E2BIG, "there are more rows than the limit of %ld", form->most_rows);
    return form->take(sheet, context, err);
}

static int refuse_headless(const struct sx_sheet *sheet, struct sx_error *err)
{
    const struct sx_sheet_column *missing = &sheet->form->columns[sheet->nearest.missing];

    if (!sheet->nearest.found)
        return sx_fail(err, EINVAL, "no header with a column '%s' was found",
                       sheet->form->columns[sheet->key].name);
    return sx_fail(
        err, EINVAL, "line %ld: there is no column '%s'%s", sheet->nearest.line, missing->name,
        missing->need == SX_SHEET_PRESENT ? "; if it was not measured, add it with empty cells"
                                          : "");
}

static int take_lines(struct sx_sheet *sheet, void *context, struct sx_error *err)
{
    char *line;
    int rc = 0, titles = 0;

    while (titles <= MAX_TITLE_LINES && (rc = sx_stream_line(sheet->stream, &line, err)) > 0) {
        sheet->line = sx_stream_lines(sheet->stream);
        line += strncmp(line, "\xef\xbb\xbf", 3) ? 0 : 3;
        /* Empty, or the rule under a header. */
        if (!line[strspn(line, " ,;\t|\"-:")])
            continue;
        if ((sheet->delimiter ? take_row(sheet, line, context, err)
                              : take_header(sheet, line, err)) < 0)
            return sx_fail(err, errno, "line %ld: %s", sheet->line, err->text);
        titles += !sheet->delimiter;
    }
    return rc < 0 ? -1 : sheet->delimiter ? 0 : refuse_headless(sheet, err);
}

int sx_sheet_read_stream(struct sx_stream *stream, const struct sx_sheet_form *form, void *context,
                         struct sx_error *err)
{
    struct sx_sheet sheet = {form, stream};

    while (form->columns[sheet.key].need == SX_SHEET_OPTIONAL)
        sheet.key++;

    int rc = SX_NEW(sheet.place, form->count) && SX_NEW(sheet.trial, form->count) &&
                     SX_NEW(sheet.record, SX_MAX_LINE + 1)
                 ? take_lines(&sheet, context, err)
                 : sx_fail_memory(err);

    sx_cells_clear(&sheet.cells);
    free(sheet.place);
    free(sheet.trial);
    free(sheet.record);
    return rc;
}

int sx_sheet_read(const char *path, const struct sx_sheet_form *form, void *context,
                  struct sx_error *err)
{
    struct sx_stream *stream = sx_stream_open(path, err);
    int rc = stream ? sx_sheet_read_stream(stream, form, context, err) : -1, cause = errno;

    sx_stream_close(stream);
    return rc < 0 ? sx_fail(err, cause, "%s: %s", path, err->text) : 0;
}

const char *sx_sheet_text(const struct sx_sheet *row, int column)
{
    return row->place[column] < 0 ? "" : row->cells.cell[row->place[column]];
}

long sx_sheet_line(const struct sx_sheet *row)
{
    return row->line;
}

static bool is_unknown(const struct sx_sheet *row, int column, double *out)
{
    *out = NAN;
    return row->form->columns[column].need != SX_SHEET_FILLED &&
           sx_value_absent(sx_sheet_text(row, column));
}

static int refuse_value(const struct sx_sheet *row, int column, const char *what, double low,
                        double high, struct sx_error *err)
{
    return sx_fail(err, EINVAL, "%s must be a %s from %g to %g, not '%.40s'",
                   row->form->columns[column].name, what, low, high, sx_sheet_text(row, column));
}

int sx_sheet_number(struct sx_sheet *row, int column, double low, double high, double *out,
                    struct sx_error *err)
{
    bool ambiguous;

    if (is_unknown(row, column, out))
        return 0;
    *out = sx_numerals_parse(&row->numerals, sx_sheet_text(row, column), &ambiguous);
    if (ambiguous)
        return sx_fail(err, EINVAL,
                       "%s '%s' may have decimals or thousands; write it with a decimal point and "
                       "no other mark",
                       row->form->columns[column].name, sx_sheet_text(row, column));
    return *out >= low && *out <= high ? 0 : refuse_value(row, column, "number", low, high, err);
}

int sx_sheet_whole(struct sx_sheet *row, int column, double low, double high, double *out,
                   struct sx_error *err)
{
    if (sx_sheet_number(row, column, low, high, out, err) < 0 || *out > floor(*out))
        return refuse_value(row, column, "whole number", low, high, err);
    return 0;
}

int sx_sheet_ratio(const struct sx_sheet *row, int column, double high, double *out,
                   struct sx_error *err)
{
    if (is_unknown(row, column, out))
        return 0;
    *out = sx_units_parse_ratio(sx_sheet_text(row, column));
    return *out >= 0 && *out <= high ? 0 : refuse_value(row, column, "number", 0, high, err);
}

int sx_sheet_flag(const struct sx_sheet *row, int column, double *out, struct sx_error *err)
{
    static const char *const words[] = {"false", "true", "no", "yes", "n", "y", "f", "t"};
    const char *text = sx_sheet_text(row, column);

    if (is_unknown(row, column, out))
        return 0;
    *out = sx_units_parse_ratio(text);
    for (int i = 0; i < SX_COUNT(words); i++)
        if (!strcasecmp(text, words[i]))
            *out = i % 2;
    return *out == 0 || *out == 1 ? 0
                                  : sx_fail(err, EINVAL, "%s must be 1 or 0, not '%.40s'",
                                            row->form->columns[column].name, text);
}
