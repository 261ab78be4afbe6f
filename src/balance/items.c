#include "balance/items.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "balance/work_request.h"
#include "common/array.h"
#include "csv/dialect.h"
#include "csv/number.h"

enum {
    MAX_TEXT_BYTES = 1 << 30,
    MAX_NAME_BYTES = 65535, /* half of what Linux allows an argument */
    MAX_TITLE_LINES = 20,
};
#define MAX_SIZE 1e30
#define SEPARATORS "\t,;|"

struct item_columns {
    int name, size, count;
};

struct item_reader {
    struct sx_items *items;
    FILE *text;
    size_t used;
    struct sx_csv_number_style style;
    struct sx_csv_cells cells;
    struct sx_csv_dialect dialect;
    struct item_columns columns;
    bool has_header, has_sizes;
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
            if (!strcasecmp(cells->cell[i], *words))
                return i;
    return -1;
}

/* A header names a column of names and one of sizes. Names may hold spaces, so with spaces between
 * the cells it has only those two, in that order. */
static int rate_header(struct sx_csv_cells *cells, const struct sx_csv_dialect *dialect,
                       void *context)
{
    struct item_reader *reader = context;

    sx_csv_trim_all(cells, dialect);

    int name = column_of(cells, name_words), size = column_of(cells, size_words);

    if (name < 0 && *dialect->delimiter == '\t' && size == 1)
        name = 0;
    if (name < 0 || size < 0 || (*dialect->delimiter == ' ' && (cells->count > 2 || name > 0)))
        return 0;
    reader->columns = (struct item_columns){.name = name, .size = size, .count = cells->count};
    return SX_CSV_CERTAIN;
}

/* Returns 1 if the line is a header, 0 if not, or -1. The header is optional, so the lines above it
 * were taken for items. They were titles, unless they name files. */
static int take_header(struct item_reader *reader, const char *line, struct sx_error *err)
{
    struct sx_csv_sniffer sniffer = {.delimiters = SEPARATORS " ",
                                     .rate = rate_header,
                                     .context = reader,
                                     .cells = &reader->cells};
    struct sx_items *items = reader->items;
    int kept = 0;

    if (!sx_csv_sniff_header(&sniffer, line, 0, &reader->dialect))
        return 0;
    if (fflush(reader->text) != 0)
        return sx_fail_memory(err);
    for (int item = 0; item < items->count; item++)
        if (access(sx_items_name(items, item), F_OK) == 0)
            items->list[kept++] = items->list[item];
    items->count = kept;
    reader->has_header = true;
    reader->style.semicolons = *reader->dialect.delimiter == ';';
    return 1;
}

/* Leaves the name in *name, and points *size at the size's text. */
static int split(struct item_reader *reader, char **name, char **size, struct sx_error *err)
{
    const struct item_columns *columns = &reader->columns;
    struct sx_csv_cells *cells = &reader->cells;
    char *line = *name, *end = line + strlen(line), delimiter = *reader->dialect.delimiter;

    if (delimiter == ' ') {
        if ((*size = strrchr(sx_csv_trim(line), ' ')))
            *(*size)++ = '\0';
        *size = *size ? *size : end;
        *name = sx_csv_trim(line);
        return 0;
    }
    /* Between tabs a quote is part of the name, unless the row is valid CSV that is under a header,
     * or has its size in quotes. */
    reader->dialect.quoted = reader->has_header || strstr(line, "\t\"");
    if (sx_csv_split(cells, line, &reader->dialect) < 0 &&
        (delimiter != '\t' || sx_csv_split_plain(cells, line, "\t") < 0))
        return errno == ENOMEM ? sx_fail_memory(err)
                               : sx_fail(err, EINVAL, "its quotes are misplaced");
    for (int i = columns->count; i < cells->count; i++)
        if (*sx_csv_trim(cells->cell[i]))
            return sx_fail(err, EINVAL, "it has more than %d cells; %s", columns->count,
                           "a header such as name, size, note must name each column");
    *name = columns->name < cells->count ? cells->cell[columns->name] : end;
    *name = delimiter == '\t' ? *name : sx_csv_trim(*name);
    *size = columns->size < cells->count ? cells->cell[columns->size] : end;
    return 0;
}

static int add(struct item_reader *reader, const char *name, const char *text, struct sx_error *err)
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
    items->list[items->count - 1] = (struct sx_items_entry){
        .name = (uint32_t)reader->used, .line = reader->line, .size = (float)size};
    reader->used += length + 1;
    reader->has_sizes |= *text != '\0';
    return 0;
}

static int take_line(struct item_reader *reader, char *line, struct sx_error *err)
{
    char *size;
    int rc;

    if (!line[strspn(line, (char[]){' ', '\t', *reader->dialect.delimiter, '\0'})])
        return 0;
    if (!reader->has_header && !reader->has_sizes && reader->items->count <= MAX_TITLE_LINES &&
        (rc = take_header(reader, line, err)) != 0)
        return rc;
    if (split(reader, &line, &size, err) < 0)
        return -1;
    size = sx_csv_trim(size);
    /* The header again, or a row of empty quotes. */
    if (reader->has_header &&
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

static int on_line(void *context, char *line, long number, struct sx_error *err)
{
    struct item_reader *reader = context;

    reader->line = (uint32_t)number;
    return take_line(reader, line, err) < 0 ? sx_fail(err, errno, "line %ld: %s", number, err->text)
                                            : 1;
}

int sx_items_read(struct sx_items *items, const char *path, struct sx_error *err)
{
    size_t length;
    struct item_reader reader = {.items = items,
                                 .text = open_memstream(&items->text, &length),
                                 .dialect.delimiter = "\t",
                                 .columns = {.name = 0, .size = 1, .count = 2}};

    if (!reader.text)
        return sx_fail_memory(err);

    struct sx_linereader *lines = sx_linereader_open(path, err);
    int rc = lines ? sx_csv_each_line(lines, on_line, &reader, err) : -1;

    sx_linereader_close(lines);
    sx_csv_cells_clear(&reader.cells);
    if (fclose(reader.text) != 0)
        rc = sx_fail_memory(err);
    if (rc >= 0 && !reader.has_sizes && !reader.has_header)
        rc = check_separator(items, err);
    if (rc >= 0)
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
