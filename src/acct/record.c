#include "acct/record.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

#include "acct/values.h"
#include "common/array.h"

/* Bounds the search for where a record's spare delimiters belong. */
enum {
    MOST_TRIES = 20000
};

static enum sx_verdict refuse_value(const struct sx_column *column, const char *value,
                                    struct sx_error *err)
{
    bool id = column->form == SX_FORM_ID || column->form == SX_FORM_RAW_ID;

    if (id && *value && value[strlen(value) - 1] == '+')
        sx_error_set(err, EINVAL,
                     "%s '%s' is cut short; use sacct -P, or widen it with --format=JobID%%30",
                     column->name, value);
    else if (id && strstr(value, "E+"))
        sx_error_set(err, EINVAL,
                     "%s '%.60s' was rounded by a spreadsheet; import that column as text",
                     column->name, value);
    else
        sx_error_set(err, EINVAL, "%s cannot be '%.60s'%s", column->name, value,
                     column->form == SX_FORM_DURATION ? "; a duration is [DAYS-]HH:MM:SS" : "");
    return SX_RECORD_BAD;
}

/* In a table of fixed widths, + ends a value that was cut. A number is then unknown. */
static bool was_cut(const struct sx_column *column, const char *value)
{
    return column->form > SX_FORM_STATE && *value && value[strlen(value) - 1] == '+' &&
           !sx_value_absent(value);
}

static enum sx_verdict read_cells(struct sx_recorder *recorder, char **cell, struct sx_row *row,
                                  struct sx_error *err)
{
    const struct sx_layout *layout = &recorder->layout;

    for (int i = 0; i < layout->count; i++) {
        const struct sx_column *column = layout->columns[i];

        if (!*layout->delimiter && was_cut(column, cell[i]))
            recorder->cut = column->optional ? recorder->cut : column;
        else if (!sx_column_read(column, cell[i], row) &&
                 (*layout->delimiter || column->form != SX_FORM_LIST))
            return refuse_value(column, cell[i], err);
    }
    return SX_RECORD_READ;
}

/* sacct does not escape its delimiter. This tries every way to give the spare pieces to the columns
 * that could hold them, and keeps those in which each value has its column's form. */
struct search {
    struct sx_recorder *recorder;
    const char *record;
    int first[SX_MAX_COLUMNS + 1], found[SX_MAX_COLUMNS + 1]; /* each column's first piece */
    int solutions, tries;
    const struct sx_column *doubtful;
};

/* The pieces from first to before last, as they stood in the record, in the spare cells. */
static char *rejoin(struct search *search, int first, int last, size_t offset)
{
    const struct sx_cells *pieces = &search->recorder->cells;
    size_t from = pieces->cell[first] - pieces->text;
    size_t length = pieces->cell[last - 1] - pieces->cell[first] + strlen(pieces->cell[last - 1]);
    char *text = search->recorder->spare.text + offset;

    memcpy(text, search->record + from, length);
    text[length] = '\0';
    return text;
}

/* Two ways count as one if they differ only in columns that nothing reads. */
static void note_solution(struct search *search)
{
    const struct sx_layout *layout = &search->recorder->layout;

    for (int i = 0; search->solutions > 0 && !search->doubtful && i < layout->count; i++) {
        const struct sx_column *column = layout->columns[i];
        bool read = (column->offset && !column->optional) ||
                    (column->form >= SX_FORM_ID && column->form < SX_FORM_OTHER_TRES);

        if (read &&
            (search->first[i] != search->found[i] || search->first[i + 1] != search->found[i + 1]))
            search->doubtful = column;
    }
    if (search->solutions++ == 0)
        memcpy(search->found, search->first, sizeof(search->found));
}

static void assign(struct search *search, int column, int piece)
{
    const struct sx_layout *layout = &search->recorder->layout;
    int spare = search->recorder->cells.count - piece - (layout->count - column);

    search->first[column] = piece;
    if (column == layout->count) {
        if (spare == 0)
            note_solution(search);
        return;
    }
    if (!sx_column_may_hold(layout->columns[column], layout->delimiter))
        spare = 0;
    for (int extra = 0; extra <= spare && !search->doubtful && search->tries++ < MOST_TRIES;
         extra++) {
        struct sx_row row = {.ambiguous = true};

        if (sx_column_read(layout->columns[column], rejoin(search, piece, piece + extra + 1, 0),
                           &row))
            assign(search, column + 1, piece + extra + 1);
    }
}

static enum sx_verdict read_crowded(struct sx_recorder *recorder, const char *record,
                                    struct sx_row *row, struct sx_error *err)
{
    struct search search = {recorder, record};
    const struct sx_layout *layout = &recorder->layout;
    char *cell[SX_MAX_COLUMNS];

    /* This only makes room. */
    if (sx_cells_split(&recorder->spare, record, layout->delimiter) < 0) {
        (void)sx_fail_memory(err);
        return SX_RECORD_BAD;
    }
    assign(&search, 0, 0);
    if (search.solutions == 0 || search.doubtful || search.tries >= MOST_TRIES) {
        sx_error_set(
            err, EINVAL,
            "it has %d fields for %d columns%s%s%s; a value holds the delimiter, so run sacct "
            "with another --delimiter",
            recorder->cells.count, layout->count, search.doubtful ? ", which leaves " : "",
            search.doubtful ? search.doubtful->name : "", search.doubtful ? " in doubt" : "");
        return SX_RECORD_BAD;
    }
    for (int i = 0; i < layout->count; i++)
        cell[i] = rejoin(&search, search.found[i], search.found[i + 1],
                         recorder->cells.cell[search.found[i]] - recorder->cells.text);
    return read_cells(recorder, cell, row, err);
}

static bool all_blank(const struct sx_cells *cells)
{
    for (int i = 0; i < cells->count; i++)
        if (cells->cell[i][strspn(cells->cell[i], " \t,;\"")])
            return false;
    return true;
}

/* Cuts the record. Returns 1 if it had CSV's quotes, 0 if not, or -1 (EAGAIN if a quote is open).
 */
static int split(struct sx_recorder *recorder, const char *record)
{
    const struct sx_layout *layout = &recorder->layout;
    struct sx_cells *cells = &recorder->cells;

    if (!*layout->delimiter)
        return sx_cells_split_fixed(cells, record, layout->starts, layout->count);
    if (layout->quoted && strchr(record, '"')) {
        if (sx_cells_split_csv(cells, record, *layout->delimiter) == 0 &&
            cells->count <= layout->count + 1)
            return 1;
        if (errno == EAGAIN)
            return -1;
    }
    /* A spreadsheet that took each whole line for one cell has put some of them in quotes. */
    if (!layout->quoted && *record == '"' &&
        sx_cells_split_csv(&recorder->spare, record, ',') == 0 && recorder->spare.count == 1)
        return sx_cells_split(cells, recorder->spare.cell[0], layout->delimiter) < 0 ? -1 : 1;
    return sx_cells_split(cells, record, layout->delimiter);
}

enum sx_verdict sx_recorder_read(struct sx_recorder *recorder, const char *record,
                                 struct sx_row *row, struct sx_error *err)
{
    const struct sx_layout *layout = &recorder->layout;
    struct sx_cells *cells = &recorder->cells;
    int quoted = split(recorder, record);

    if (quoted < 0) {
        bool open = errno == EAGAIN;

        sx_error_set(err, errno, open ? "a quote is not closed" : "out of memory");
        return open ? SX_RECORD_SHORT : SX_RECORD_BAD;
    }
    if (all_blank(cells))
        return SX_RECORD_BLANK;

    int spare = cells->count - layout->count;

    if (spare > 0 && layout->trailing && !*cells->cell[cells->count - 1])
        spare = --cells->count - layout->count;
    if (spare == 0)
        return read_cells(recorder, cells->cell, row, err);
    if (spare > 0 && !quoted)
        return read_crowded(recorder, record, row, err);
    sx_error_set(err, EINVAL, "it has %d field%s for %d columns", cells->count,
                 cells->count == 1 ? "" : "s", layout->count);
    return spare < 0 ? SX_RECORD_SHORT : SX_RECORD_BAD;
}

bool sx_recorder_saw_id(const struct sx_recorder *recorder)
{
    const struct sx_layout *layout = &recorder->layout;

    for (int i = 0; i < layout->count && i < recorder->cells.count; i++)
        if (layout->columns[i]->form == SX_FORM_ID || layout->columns[i]->form == SX_FORM_RAW_ID) {
            const char *cell = recorder->cells.cell[i];

            return isdigit((unsigned char)cell[strspn(cell, " ")]);
        }
    return false;
}

void sx_recorder_clear(struct sx_recorder *recorder)
{
    sx_cells_clear(&recorder->cells);
    sx_cells_clear(&recorder->spare);
}
