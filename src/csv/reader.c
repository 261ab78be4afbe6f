#include "csv/reader.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "acct/values.h"
#include "common/array.h"
#include "csv/cells.h"
#include "common/error.h"
#include "csv/number.h"
#include "common/ini.h"
#include "common/units.h"

enum {
    MAX_TITLE_LINES = 1000
};

struct sx_csv_reader {
    const struct sx_csv_schema *schema;
    struct sx_linereader *lines;
    struct sx_csv_cells cells;
    struct sx_csv_number_style style;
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

static int split(struct sx_csv_reader *reader, const char *text, char delimiter)
{
    struct sx_csv_cells *cells = &reader->cells;
    int kept = 0;

    if (!strchr(text, '"') ? sx_csv_split_plain(cells, text, (char[]){delimiter, '\0'}) < 0
                           : sx_csv_split_quoted(cells, text, delimiter) < 0)
        return -1;
    for (int i = 0; i < cells->count; i++)
        if (delimiter != ' ' || *cells->cell[i])
            cells->cell[kept++] = sx_csv_trim(cells->cell[i]);
    cells->count = kept;
    return 0;
}

/* Looks for the form's columns among the cells. Returns 1 if all that it needs are there, 0 if not,
 * or -1. */
static int match(struct sx_csv_reader *reader, struct sx_error *err)
{
    int found = 0, missing = -1, twice = -1;

    for (int c = reader->schema->count - 1; c >= 0; c--) {
        reader->trial[c] = -1;
        for (int i = 0; i < reader->cells.count; i++) {
            if (sx_same_name(reader->cells.cell[i], reader->schema->columns[c].name)) {
                twice = reader->trial[c] >= 0 ? c : twice;
                reader->trial[c] = i;
            }
        }
        found += reader->trial[c] >= 0;
        if (reader->trial[c] < 0 && reader->schema->columns[c].need != SX_CSV_OPTIONAL)
            missing = c;
    }
    if (missing < 0 && twice >= 0)
        return sx_fail(err, EINVAL, "two columns are named '%s'",
                       reader->schema->columns[twice].name);
    if (missing >= 0 && found > reader->nearest.found) {
        reader->nearest.line = reader->line;
        reader->nearest.found = found;
        reader->nearest.missing = missing;
    }
    return missing < 0;
}

/* Returns 1 if the line is a header, 0 if not, or -1. */
static int take_header(struct sx_csv_reader *reader, const char *line, struct sx_error *err)
{
    line += *line == '#';
    for (const char *delimiter = ",;\t| "; *delimiter; delimiter++) {
        int rc = split(reader, line, *delimiter) < 0 ? 0 : match(reader, err);

        if (rc < 0)
            return -1;
        if (rc == 0)
            continue;
        reader->delimiter = *delimiter;
        reader->style = (struct sx_csv_number_style){.semicolons = *delimiter == ';'};
        reader->width = reader->cells.count;
        reader->needed = 0;
        for (int c = 0; c < reader->schema->count; c++) {
            reader->place[c] = reader->trial[c];
            reader->needed = SX_MAX(reader->needed, reader->place[c] + 1);
        }
        return 1;
    }
    return 0;
}

/* Cuts the row, reading on while a quoted cell has line breaks. */
static int split_row(struct sx_csv_reader *reader, const char *line, struct sx_error *err)
{
    size_t length = 0;
    char *more;

    for (;;) {
        if (length + strlen(line) >= SX_MAX_LINE)
            return sx_fail(err, E2BIG, "the row is longer than the limit of 1 MiB");

        int quotes = 0;

        for (; *line; line++) {
            quotes += *line == '"';
            reader->record[length++] = *line;
        }
        reader->record[length] = '\0';
        /* An even number of quotes leaves an open cell open. */
        if (reader->line == sx_linereader_lines(reader->lines) || quotes % 2) {
            if (split(reader, reader->record, reader->delimiter) == 0)
                return 0;
            if (errno != EAGAIN)
                return sx_fail(err, EINVAL, "its quotes are misplaced");
        }

        int rc = sx_linereader_line(reader->lines, &more, err);

        if (rc <= 0)
            return rc < 0 ? -1 : sx_fail(err, EINVAL, "a quote is never closed");
        reader->record[length++] = '\n';
        line = more;
    }
}

static int take_row(struct sx_csv_reader *reader, const char *line, void *context,
                    struct sx_error *err)
{
    const struct sx_csv_schema *schema = reader->schema;
    struct sx_csv_cells *cells = &reader->cells;

    /* Files that were joined have a header each. */
    if (strcasestr(line, schema->columns[reader->key].name)) {
        int rc = take_header(reader, line, err);

        if (rc != 0)
            return rc;
    }
    if (*line == '#' && (!line[1] || line[1] == ' ' || !strchr(line, reader->delimiter)))
        return 0;
    if (split_row(reader, line, err) < 0)
        return -1;
    while (cells->count > reader->width && !*cells->cell[cells->count - 1])
        cells->count--;
    if (cells->count > reader->width || cells->count < reader->needed)
        return sx_fail(err, EINVAL, "it has %d cell%s for %d columns", cells->count,
                       cells->count == 1 ? "" : "s", reader->width);
    for (int c = 0; c < schema->count; c++)
        if (schema->columns[c].need == SX_CSV_REQUIRED && !*sx_csv_text(reader, c))
            return sx_fail(err, EINVAL, "it has no %s", schema->columns[c].name);
    if (schema->max_rows && ++reader->rows > schema->max_rows)
        return sx_fail(err, E2BIG, "there are more rows than the limit of %ld", schema->max_rows);
    return schema->on_row(reader, context, err);
}

static int refuse_headless(const struct sx_csv_reader *reader, struct sx_error *err)
{
    const struct sx_csv_column *missing = &reader->schema->columns[reader->nearest.missing];

    if (!reader->nearest.found)
        return sx_fail(err, EINVAL, "no header with a column '%s' was found",
                       reader->schema->columns[reader->key].name);
    return sx_fail(
        err, EINVAL, "line %ld: there is no column '%s'%s", reader->nearest.line, missing->name,
        missing->need == SX_CSV_MAY_BE_EMPTY ? "; if it was not measured, add it with empty cells"
                                             : "");
}

static int take_lines(struct sx_csv_reader *reader, void *context, struct sx_error *err)
{
    char *line;
    int rc = 0, titles = 0;

    while (titles <= MAX_TITLE_LINES && (rc = sx_linereader_line(reader->lines, &line, err)) > 0) {
        reader->line = sx_linereader_lines(reader->lines);
        line += strncmp(line, "\xef\xbb\xbf", 3) ? 0 : 3;
        /* Empty, or the rule under a header. */
        if (!line[strspn(line, " ,;\t|\"-:")])
            continue;
        if ((reader->delimiter ? take_row(reader, line, context, err)
                               : take_header(reader, line, err)) < 0)
            return sx_fail(err, errno, "line %ld: %s", reader->line, err->text);
        titles += !reader->delimiter;
    }
    return rc < 0 ? -1 : reader->delimiter ? 0 : refuse_headless(reader, err);
}

int sx_csv_read_lines(struct sx_linereader *lines, const struct sx_csv_schema *schema,
                      void *context, struct sx_error *err)
{
    struct sx_csv_reader reader = {schema, lines};

    while (schema->columns[reader.key].need == SX_CSV_OPTIONAL)
        reader.key++;

    int rc = SX_NEW(reader.place, schema->count) && SX_NEW(reader.trial, schema->count) &&
                     SX_NEW(reader.record, SX_MAX_LINE + 1)
                 ? take_lines(&reader, context, err)
                 : sx_fail_memory(err);

    sx_csv_cells_clear(&reader.cells);
    free(reader.place);
    free(reader.trial);
    free(reader.record);
    return rc;
}

int sx_csv_read(const char *path, const struct sx_csv_schema *schema, void *context,
                struct sx_error *err)
{
    struct sx_linereader *lines = sx_linereader_open(path, err);
    int rc = lines ? sx_csv_read_lines(lines, schema, context, err) : -1, cause = errno;

    sx_linereader_close(lines);
    return rc < 0 ? sx_fail(err, cause, "%s: %s", path, err->text) : 0;
}

const char *sx_csv_text(const struct sx_csv_reader *row, int column)
{
    return row->place[column] < 0 ? "" : row->cells.cell[row->place[column]];
}

long sx_csv_line(const struct sx_csv_reader *row)
{
    return row->line;
}

static bool is_unknown(const struct sx_csv_reader *row, int column, double *out)
{
    *out = NAN;
    return row->schema->columns[column].need != SX_CSV_REQUIRED &&
           sx_value_absent(sx_csv_text(row, column));
}

static int refuse_value(const struct sx_csv_reader *row, int column, const char *what, double low,
                        double high, struct sx_error *err)
{
    return sx_fail(err, EINVAL, "%s must be a %s from %g to %g, not '%.40s'",
                   row->schema->columns[column].name, what, low, high, sx_csv_text(row, column));
}

int sx_csv_number(struct sx_csv_reader *row, int column, double low, double high, double *out,
                  struct sx_error *err)
{
    bool ambiguous;

    if (is_unknown(row, column, out))
        return 0;
    *out = sx_csv_number_parse(&row->style, sx_csv_text(row, column), &ambiguous);
    if (ambiguous)
        return sx_fail(err, EINVAL,
                       "%s '%s' may have decimals or thousands; write it with a decimal point and "
                       "no other mark",
                       row->schema->columns[column].name, sx_csv_text(row, column));
    return *out >= low && *out <= high ? 0 : refuse_value(row, column, "number", low, high, err);
}

int sx_csv_integer(struct sx_csv_reader *row, int column, double low, double high, double *out,
                   struct sx_error *err)
{
    if (sx_csv_number(row, column, low, high, out, err) < 0 || *out > floor(*out))
        return refuse_value(row, column, "whole number", low, high, err);
    return 0;
}

int sx_csv_ratio(const struct sx_csv_reader *row, int column, double high, double *out,
                 struct sx_error *err)
{
    if (is_unknown(row, column, out))
        return 0;
    *out = sx_units_parse_ratio(sx_csv_text(row, column));
    return *out >= 0 && *out <= high ? 0 : refuse_value(row, column, "number", 0, high, err);
}

int sx_csv_flag(const struct sx_csv_reader *row, int column, double *out, struct sx_error *err)
{
    static const char *const words[] = {"false", "true", "no", "yes", "n", "y", "f", "t"};
    const char *text = sx_csv_text(row, column);

    if (is_unknown(row, column, out))
        return 0;
    *out = sx_units_parse_ratio(text);
    for (int i = 0; i < SX_COUNT(words); i++)
        if (!strcasecmp(text, words[i]))
            *out = i % 2;
    return *out == 0 || *out == 1 ? 0
                                  : sx_fail(err, EINVAL, "%s must be 1 or 0, not '%.40s'",
                                            row->schema->columns[column].name, text);
}
