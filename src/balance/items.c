#include "balance/items.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "balance/work_request.h"
#include "common/array.h"
#include "csv/cells.h"
#include "csv/number.h"
#include "common/linereader.h"

enum {
    MAX_TEXT_BYTES = 1 << 30,
    MAX_NAME_BYTES = 65535, /* half of what Linux allows an argument */
    MAX_TITLE_LINES = 20,
};
#define MAX_SIZE 1e30
#define SEPARATORS "\t,;|"

struct layout {
    char separator; /* as the header shows it, or 0 */
    int name, size, columns;
};

struct reader {
    struct sx_items *items;
    FILE *text;
    size_t used;
    struct sx_csv_number_style style;
    struct sx_csv_cells cells;
    struct layout layout;
    bool sized; /* some line has had a size */
    uint32_t line;
};

static const char *const name_words[] = {"name", "item", "path", "file", "partition", "id", NULL};
static const char *const size_words[] = {"size", "bytes", "weight", "cost", "seconds", NULL};

static bool is_among(const char *text, const char *const *words)
{
    while (*words && strcasecmp(*words, text) != 0)
        words++;
    return *words;
}

/* The column that is headed by the earliest of the words, or -1. */
static int column_of(const struct sx_csv_cells *cells, const char *const *words)
{
    for (; *words; words++)
        for (int i = 0; i < cells->count; i++)
            if (!strcasecmp(sx_csv_trim(cells->cell[i]), *words))
                return i;
    return -1;
}

/* How a header such as "name,size" lays out the rows. No separator if the line is no header. */
static struct layout layout_of(struct sx_csv_cells *cells, const char *line)
{
    const char *cut = strpbrk(line, SEPARATORS), *gap = strchr(line, ' ');

    if (!cut && gap) {
        char first[16], second[16], more;
        bool header = sscanf(line, "%15s %15s %c", first, second, &more) == 2 &&
                      is_among(first, name_words) && is_among(second, size_words);

        return (struct layout){header ? ' ' : 0};
    }
    if (!cut || sx_csv_split_quoted(cells, line, *cut) < 0)
        return (struct layout){0};

    struct layout layout = {*cut, column_of(cells, name_words), column_of(cells, size_words),
                            cells->count};

    if (layout.name < 0 && *cut == '\t' && layout.size == 1)
        layout.name = 0;
    return layout.name >= 0 && layout.size >= 0 ? layout : (struct layout){0};
}

/* What stands above a header is its title, unless it names a file. */
static int take_header(struct reader *reader, struct layout layout)
{
    struct sx_items *items = reader->items;
    int kept = 0;

    if (fflush(reader->text) != 0)
        return -1;
    for (int item = 0; item < items->count; item++)
        if (access(sx_items_name(items, item), F_OK) == 0)
            items->list[kept++] = items->list[item];
    items->count = kept;
    reader->layout = layout;
    reader->style.semicolons = layout.separator == ';';
    return 0;
}

/* Between tabs a quote is part of the name, unless the row is sound CSV that has its size in
 * quotes, or that is under a header. */
static int cut_at_tabs(struct reader *reader, const char *line)
{
    bool quoted = reader->layout.separator ? strchr(line, '"') : strstr(line, "\t\"");

    if (quoted && sx_csv_split_quoted(&reader->cells, line, '\t') == 0)
        return 0;
    return sx_csv_split_plain(&reader->cells, line, "\t");
}

/* Leaves the name in *name, and points *size at the size's text. */
static int split(struct reader *reader, char **name, char **size, struct sx_error *err)
{
    struct layout layout =
        reader->layout.separator ? reader->layout : (struct layout){'\t', 0, 1, 2};
    struct sx_csv_cells *cells = &reader->cells;
    char *line = *name, *end = line + strlen(line);

    if (layout.separator == ' ') {
        if ((*size = strrchr(sx_csv_trim(line), ' ')))
            *(*size)++ = '\0';
        *size = *size ? *size : end;
        *name = sx_csv_trim(line);
        return 0;
    }
    if (layout.separator == '\t' ? cut_at_tabs(reader, line) < 0
                                 : sx_csv_split_quoted(cells, line, layout.separator) < 0)
        return errno == ENOMEM ? sx_fail_memory(err)
                               : sx_fail(err, EINVAL, "its quotes are misplaced");
    for (int i = layout.columns; i < cells->count; i++)
        if (*sx_csv_trim(cells->cell[i]))
            return sx_fail(err, EINVAL, "it has more than %d cells; %s", layout.columns,
                           "a header such as name, size, note must name each column");
    *name = layout.name < cells->count ? cells->cell[layout.name] : end;
    *name = layout.separator == '\t' ? *name : sx_csv_trim(*name);
    *size = layout.size < cells->count ? cells->cell[layout.size] : end;
    return 0;
}

static int add(struct reader *reader, const char *name, const char *text, struct sx_error *err)
{
    struct sx_items *items = reader->items;
    size_t length = strlen(name);
    bool ambiguous = false;
    double size = *text ? sx_csv_number_parse(&reader->style, text, &ambiguous) : NAN;

    if (ambiguous)
        return sx_fail(err, EINVAL, "the size '%.40s' can be read in two ways; write it without %s",
                       text, "a mark between thousands, and with a decimal point");
    if (*text && !(size >= 0 && size <= MAX_SIZE))
        return sx_fail(err, EINVAL, "the size '%.40s' is not a number from 0 to %g; %s", text,
                       MAX_SIZE, "a line is a path, or a name, a tab and a size");
    if (length == 0)
        return sx_fail(err, EINVAL, "there is a size, but no name");
    if (length > MAX_NAME_BYTES)
        return sx_fail(err, E2BIG, "the item is longer than the limit of %d bytes", MAX_NAME_BYTES);
    if (items->count == SX_MAX_ITEMS || reader->used + length >= MAX_TEXT_BYTES)
        return sx_fail(err, E2BIG, "the list is over the limit of %d items or 1 GiB", SX_MAX_ITEMS);
    if (!SX_PUSH(items->list, items->count) || fwrite(name, length + 1, 1, reader->text) != 1)
        return sx_fail_memory(err);
    items->list[items->count - 1] =
        (struct sx_items_entry){(uint32_t)reader->used, reader->line, (float)size};
    reader->used += length + 1;
    reader->sized |= *text != '\0';
    return 0;
}

static int take_line(struct reader *reader, char *line, struct sx_error *err)
{
    char separator = reader->layout.separator, *size;

    if (!line[strspn(line, (char[]){' ', '\t', separator, '\0'})])
        return 0;
    if (!separator && !reader->sized && reader->items->count <= MAX_TITLE_LINES) {
        struct layout layout = layout_of(&reader->cells, line);

        if (layout.separator)
            return take_header(reader, layout) < 0 ? sx_fail_memory(err) : 0;
    }
    if (split(reader, &line, &size, err) < 0)
        return -1;
    size = sx_csv_trim(size);
    /* The header again, or a row of empty quotes. */
    if (separator &&
        ((is_among(line, name_words) && is_among(size, size_words)) || (!*line && !*size)))
        return 0;
    return add(reader, line, size, err);
}

/* A list that a spreadsheet has saved with another separator would pass for a list of names. */
static int check_separator(const struct sx_items *items, struct sx_error *err)
{
    char separator = 0;

    for (int item = 0; item < items->count; item++) {
        const char *name = sx_items_name(items, item), *cut = strpbrk(name, SEPARATORS);

        if (!cut || (separator && *cut != separator) || !strpbrk(cut, "0123456789") ||
            cut[strspn(cut, "0123456789.,;|eE+ \"")] || access(name, F_OK) == 0)
            return 0;
        separator = *cut;
    }
    if (!separator)
        return 0;
    return sx_fail(err, EINVAL,
                   "line %u: '%.60s' is no file, and may be a name and a size. If so, put a tab "
                   "between them, or the header 'name%csize' above. If not, add a tab and a size",
                   items->list[0].line, sx_items_name(items, 0), separator);
}

/* Spreadsheets, du and wc end a list with its sum. */
static int check_total(const struct sx_items *items, struct sx_error *err)
{
    int last = items->count - 1;
    double sum = 0;

    if (last < 1 || strcasecmp(sx_items_name(items, last), "total") != 0)
        return 0;
    for (int item = 0; item < last; item++)
        sum += items->list[item].size;
    if (!(fabs(items->list[last].size - sum) <= 0.01 * sum))
        return 0;
    return sx_fail(err, EINVAL, "line %u seems to be the others' total; remove it, or move it up",
                   items->list[last].line);
}

static int read_lines(struct reader *reader, struct sx_linereader *lines, struct sx_error *err)
{
    char *line;
    int rc;

    while ((rc = sx_linereader_line(lines, &line, err)) > 0) {
        reader->line = (uint32_t)sx_linereader_lines(lines);
        if (take_line(reader, line, err) < 0)
            return sx_fail(err, errno, "line %u: %s", reader->line, err->text);
    }
    return rc;
}

int sx_items_read(struct sx_items *items, const char *path, struct sx_error *err)
{
    size_t length;
    struct reader reader = {items, open_memstream(&items->text, &length)};

    if (!reader.text)
        return sx_fail_memory(err);

    struct sx_linereader *lines = sx_linereader_open(path, err);
    int rc = lines ? read_lines(&reader, lines, err) : -1;

    sx_linereader_close(lines);
    sx_csv_cells_clear(&reader.cells);
    if (fclose(reader.text) != 0)
        rc = sx_fail_memory(err);
    if (rc == 0 && !reader.sized && !reader.layout.separator)
        rc = check_separator(items, err);
    if (rc == 0)
        rc = check_total(items, err);
    return rc < 0 ? sx_fail(err, errno, "%s: %s", path, err->text) : 0;
}

void sx_items_clear(struct sx_items *items)
{
    free(items->text);
    free(items->list);
    *items = (struct sx_items){0};
}

float sx_items_size(const struct sx_items *items, int item)
{
    struct stat file;

    if (!isnan(items->list[item].size))
        return items->list[item].size;
    return stat(sx_items_name(items, item), &file) == 0 && S_ISREG(file.st_mode)
               ? (float)file.st_size
               : NAN;
}

void sx_items_thin(struct sx_items *items, int first, int step)
{
    int kept = 0;

    for (int item = first; item < items->count; item += step)
        items->list[kept++] = items->list[item];
    items->count = kept;
}
