#include "balance/items.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "balance/turn.h"
#include "common/array.h"
#include "common/cells.h"
#include "common/numerals.h"
#include "common/stream.h"

enum {
    MOST_TEXT = 1 << 30,
    LONGEST_NAME = 65535, /* half of what Linux allows an argument */
    MOST_TITLES = 20,
};
#define LARGEST_SIZE 1e30
#define SEPARATORS "\t,;|"

struct reader {
    struct sx_items *items;
    FILE *text;
    size_t used;
    struct sx_numerals numerals;
    struct sx_cells cells;
    char separator; /* as the header shows it, or 0 */
    bool sized;     /* some line has had a size */
    uint32_t line;
};

static bool is_word(const char *text, size_t length, const char *const *words)
{
    for (; length > 0 && strchr(" \"", *text); length--)
        text++;
    while (length > 0 && strchr(" \"" SEPARATORS, text[length - 1]))
        length--;
    while (*words && (strlen(*words) != length || strncasecmp(*words, text, length) != 0))
        words++;
    return *words;
}

/* The separator of a header such as "name,size", or 0 if the line is no header. */
static char header_separator(const char *line)
{
    static const char *const names[] = {"name", "item", "path", "file", "partition", "id", NULL};
    static const char *const sizes[] = {"size", "bytes", "weight", "cost", "seconds", NULL};
    const char *cut = strpbrk(line, SEPARATORS);

    cut = cut ? cut : strchr(line, ' ');
    if (!cut || !is_word(cut + 1, strlen(cut + 1), sizes))
        return 0;
    return (char)(*cut == '\t' || is_word(line, cut - line, names) ? *cut : 0);
}

/* What stands above a header is its title, unless it names a file. */
static int take_header(struct reader *reader, char separator)
{
    struct sx_items *items = reader->items;
    int kept = 0;

    if (fflush(reader->text) != 0)
        return -1;
    for (int item = 0; item < items->count; item++)
        if (access(sx_items_name(items, item), F_OK) == 0)
            items->list[kept++] = items->list[item];
    items->count = kept;
    reader->separator = separator;
    reader->numerals.semicolons = separator == ';';
    return 0;
}

/* Leaves the name in *name, and points *size at the rest. */
static int split(struct reader *reader, char **name, char **size, struct sx_error *err)
{
    char *line = *name, *end = line + strlen(line);

    if (reader->separator == ' ') {
        *size = strrchr(sx_cells_trim(line), ' ');
    } else if (reader->separator && reader->separator != '\t') {
        if (sx_cells_split_csv(&reader->cells, line, reader->separator) < 0)
            return sx_fail(err, EINVAL, "its quotes are misplaced");
        for (int i = 2; i < reader->cells.count; i++)
            if (*sx_cells_trim(reader->cells.cell[i]))
                return sx_fail(err, EINVAL, "it has more cells than a name and a size");
        *name = sx_cells_trim(reader->cells.cell[0]);
        *size = reader->cells.count > 1 ? reader->cells.cell[1] : end;
        return 0;
    } else {
        while (end > line && end[-1] == '\t')
            *--end = '\0';
        *size = strchr(line, '\t');
    }
    if (*size)
        *(*size)++ = '\0';
    else
        *size = end;
    *name = reader->separator == ' ' ? sx_cells_trim(line) : line;
    return 0;
}

static int add(struct reader *reader, const char *name, const char *text, struct sx_error *err)
{
    struct sx_items *items = reader->items;
    size_t length = strlen(name);
    bool ambiguous = false;
    double size = *text ? sx_numerals_parse(&reader->numerals, text, &ambiguous) : NAN;

    if (ambiguous)
        return sx_fail(err, EINVAL, "the size '%.40s' can be read in two ways; write it without %s",
                       text, "a mark between thousands, and with a decimal point");
    if (*text && !(size >= 0 && size <= LARGEST_SIZE))
        return sx_fail(err, EINVAL, "the size '%.40s' is not a number from 0 to %g; %s", text,
                       LARGEST_SIZE, "a line is a path, or a name, a tab and a size");
    if (length == 0)
        return sx_fail(err, EINVAL, "there is a size, but no name");
    if (length > LONGEST_NAME)
        return sx_fail(err, E2BIG, "the item is longer than the limit of %d bytes", LONGEST_NAME);
    if (items->count == SX_MAX_ITEMS || reader->used + length >= MOST_TEXT)
        return sx_fail(err, E2BIG, "the list is over the limit of %d items or 1 GiB", SX_MAX_ITEMS);
    if (!SX_PUSH(items->list, items->count) || fwrite(name, length + 1, 1, reader->text) != 1)
        return sx_fail_memory(err);
    items->list[items->count - 1] =
        (struct sx_listed){(uint32_t)reader->used, reader->line, (float)size};
    reader->used += length + 1;
    reader->sized |= *text != '\0';
    return 0;
}

static int take_line(struct reader *reader, char *line, struct sx_error *err)
{
    bool at_top = !reader->separator && !reader->sized && reader->items->count <= MOST_TITLES;
    char separator = (char)(at_top || reader->separator ? header_separator(line) : 0), *size;

    if (!line[strspn(line, (char[]){' ', '\t', reader->separator, '\0'})])
        return 0;
    if (separator && at_top)
        return take_header(reader, separator) < 0 ? sx_fail_memory(err) : 0;
    if (separator && separator == reader->separator)
        return 0;
    return split(reader, &line, &size, err) < 0 ? -1 : add(reader, line, sx_cells_trim(size), err);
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

static int read_lines(struct reader *reader, struct sx_stream *stream, struct sx_error *err)
{
    char *line;
    int rc;

    while ((rc = sx_stream_line(stream, &line, err)) > 0) {
        reader->line = (uint32_t)sx_stream_lines(stream);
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

    struct sx_stream *stream = sx_stream_open(path, err);
    int rc = stream ? read_lines(&reader, stream, err) : -1;

    sx_stream_close(stream);
    sx_cells_clear(&reader.cells);
    if (fclose(reader.text) != 0)
        rc = sx_fail_memory(err);
    if (rc == 0 && !reader.sized && !reader.separator)
        rc = check_separator(items, err);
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
