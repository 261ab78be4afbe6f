#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "acct/read.h"
#include "acct/record.h"

enum {
    MOST_TITLE_LINES = 100,
    MOST_JOINED_LINES = 200
};

struct table {
    struct sx_accounts *accounts;
    const struct sx_reading *reading;
    struct sx_error *err;
    struct sx_recorder recorder;
    char *header;  /* a padded one, whose line of dashes should come next */
    char *partial; /* a record that may go on, as a name can hold a line break */
    long partial_line;
    int joined;
    struct sx_error shortfall; /* what is wrong with it, should it not go on */
    bool crowded;              /* delimiters in its text gave its first line enough fields */
    bool has_rows;
};

static int keep_partial(struct table *table, const char *line)
{
    char *longer;

    if (asprintf(&longer, "%s%s%s", table->partial ? table->partial : "",
                 table->partial ? "\n" : "", line) < 0)
        return sx_fail_memory(table->err);
    free(table->partial);
    table->partial = longer;
    return 0;
}

static void drop_partial(struct table *table)
{
    free(table->partial);
    table->partial = NULL;
    table->joined = 0;
}

/* Editors take trailing tabs off a line, which loses nothing. Otherwise the record is bad. */
static int abandon_partial(struct table *table)
{
    struct sx_layout *layout = &table->recorder.layout;
    struct sx_row row = sx_row_blank(table->partial_line);
    bool read = false;

    if (!table->partial)
        return 0;
    if (!strcmp(layout->delimiter, "\t") && table->joined == 0 && !table->crowded &&
        strchr(table->partial, '\t')) {
        int count = layout->count;

        for (; !read && layout->count > 1; layout->count--)
            read =
                sx_recorder_read(&table->recorder, table->partial, &row, NULL) == SX_RECORD_READ &&
                row.id;
        layout->count = count;
    }
    drop_partial(table);
    if (read)
        return sx_accounts_add(table->accounts, &row, table->err);
    *table->err = table->shortfall;
    return sx_reading_reject(table->reading, table->partial_line, table->err);
}

/* Only a user's text holds line breaks, and it may hold delimiters as well. */
static bool may_span_lines(const struct table *table)
{
    const struct sx_layout *layout = &table->recorder.layout;

    for (int i = 0; *layout->delimiter && i < layout->count; i++)
        if (layout->columns[i]->form == SX_FORM_PROSE)
            return true;
    return false;
}

static int continue_partial(struct table *table, const char *line)
{
    struct sx_row row = sx_row_blank(table->partial_line);

    if (keep_partial(table, line) < 0)
        return -1;

    enum sx_verdict verdict = sx_recorder_read(&table->recorder, table->partial, &row, NULL);

    table->joined++;
    if ((verdict == SX_RECORD_SHORT || (verdict == SX_RECORD_BAD && may_span_lines(table))) &&
        table->joined < MOST_JOINED_LINES)
        return 0;
    if (verdict != SX_RECORD_READ)
        return abandon_partial(table);
    drop_partial(table);
    return sx_accounts_add(table->accounts, &row, table->err);
}

/* Returns 1 if the line is a header or its rule, 0 if not, or -1. */
static int take_header(struct table *table, const char *line)
{
    struct sx_recorder *recorder = &table->recorder;
    struct sx_layout layout;

    if (table->header) {
        char *header = table->header;

        table->header = NULL;

        bool ruled = sx_layout_rule(&recorder->layout, header, line, &recorder->spare);

        free(header);
        if (ruled)
            return 1;
    }
    if (!sx_layout_header(&layout, line, &recorder->spare))
        return 0;
    if (layout.count == 0)
        return (table->header = strdup(line)) ? 1 : sx_fail_memory(table->err);
    recorder->layout = layout;
    return 1;
}

/* The rest of a name that has a line break, and is the table's last column. */
static bool continues_last_column(const struct table *table, const char *line)
{
    const struct sx_layout *layout = &table->recorder.layout;

    return table->has_rows && *layout->delimiter && !layout->trailing &&
           !strstr(line, layout->delimiter) &&
           layout->columns[layout->count - 1]->form == SX_FORM_PROSE;
}

/* Whether the lines of a --wrap script may follow the last row. */
static bool after_submit_line(const struct table *table)
{
    const struct sx_layout *layout = &table->recorder.layout;

    return table->has_rows && !table->partial && *layout->delimiter && !layout->trailing &&
           layout->columns[layout->count - 1]->offset == offsetof(struct sx_row, submit_line);
}

__attribute__((format(printf, 2, 3))) static void warn(const struct table *table,
                                                       const char *format, ...)
{
    char message[256];
    va_list args;

    va_start(args, format);
    vsnprintf(message, sizeof(message), format, args);
    va_end(args);
    if (table->reading->warn)
        table->reading->warn(message);
}

static int take_line(struct table *table, const char *line, long number)
{
    struct sx_row row = sx_row_blank(number);
    struct sx_error fault;
    enum sx_verdict verdict =
        table->header ? SX_RECORD_BAD : sx_recorder_read(&table->recorder, line, &row, &fault);
    int rc;

    if (verdict == SX_RECORD_READ) {
        table->has_rows = true;
        if (!table->partial)
            return sx_accounts_add(table->accounts, &row, table->err);
        /* That uses the recorder, so the line is read again. */
        return abandon_partial(table) < 0 ? -1 : take_line(table, line, number);
    }

    const char *delimiter = table->recorder.layout.delimiter;
    bool has_id = !table->header && sx_recorder_saw_id(&table->recorder);

    /* A script has no delimiter of several characters, however much it looks like a header. */
    if (after_submit_line(table) && delimiter[1] && !strstr(line, delimiter))
        return 0;
    if (table->header)
        sx_error_set(&fault, EINVAL, "the header above it has no line of dashes");
    /* Dumps that were joined have a header each. */
    if ((rc = take_header(table, line)) != 0)
        return rc < 0 ? -1 : abandon_partial(table);
    /* Two faulty rows must not be joined into one that reads. */
    if (table->partial && has_id && (verdict == SX_RECORD_BAD || table->crowded) &&
        strstr(line, delimiter))
        return abandon_partial(table) < 0 ? -1 : take_line(table, line, number);
    if (table->partial)
        return continue_partial(table, line);
    if (verdict == SX_RECORD_BLANK || !line[strspn(line, "-+=| ")])
        return 0;
    if (!strncmp(line, "sacct: ", 7) || *line == '#') {
        warn(table, "line %ld is a remark, not a row: %.150s", number, line);
        return 0;
    }
    if (verdict == SX_RECORD_SHORT &&
        (continues_last_column(table, line) || (after_submit_line(table) && !has_id))) {
        warn(table, "line %ld is left out, as the rest of the last column above it: %.100s", number,
             line);
        return 0;
    }
    if (verdict == SX_RECORD_SHORT || may_span_lines(table)) {
        table->crowded = verdict != SX_RECORD_SHORT;
        table->partial_line = number;
        table->shortfall = fault;
        return keep_partial(table, line);
    }
    *table->err = fault;
    return sx_reading_reject(table->reading, number, table->err);
}

/* Passes over titles, until there is a layout. */
static int take_preamble(struct table *table, const char *line, long number)
{
    struct sx_recorder *recorder = &table->recorder;
    int rc = take_header(table, line);

    if (rc != 0 || !table->reading->fields || !line[strspn(line, " \t,;")])
        return rc < 0 ? -1 : 0;
    if (sx_layout_fields(&recorder->layout, table->reading->fields, line, &recorder->spare,
                         table->err) < 0)
        return sx_fail(table->err, EINVAL, "line %ld: %s", number, table->err->text);
    return take_line(table, line, number);
}

int sx_accounts_read_table(struct sx_accounts *accounts, struct sx_stream *stream,
                           const struct sx_reading *reading, struct sx_error *err)
{
    struct table table = {accounts, reading, err};
    const struct sx_layout *layout = &table.recorder.layout;
    char *line;
    int rc;

    while ((rc = sx_stream_line(stream, &line, err)) > 0) {
        long number = sx_stream_lines(stream);

        if (layout->count == 0 && number > MOST_TITLE_LINES)
            break;
        if ((rc = (layout->count ? take_line : take_preamble)(&table, line, number)) < 0)
            break;
    }
    if (rc >= 0 && layout->count == 0 && (!reading->fields || rc > 0))
        rc = sx_fail(
            err, EINVAL,
            sx_stream_lines(stream) == 0
                ? "it is empty"
                : "no header with a JobID column was found (a table of fixed widths needs its "
                  "line of dashes too); if there is none, name the columns with --fields");
    if (rc >= 0)
        rc = abandon_partial(&table);
    if (rc >= 0 && table.recorder.cut)
        warn(&table, "%s is cut short in places, and is unknown there; sacct -P cuts nothing",
             table.recorder.cut->name);
    drop_partial(&table);
    free(table.header);
    sx_recorder_clear(&table.recorder);
    return rc;
}
