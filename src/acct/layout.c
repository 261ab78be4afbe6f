#include "acct/layout.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

#include "common/array.h"

static const char *const usual_delimiters[] = {"|", "\t", ",", ";"};

/* Sets the columns from names, and returns how many are sacct's; or 0 if none is an id. */
static int name_columns(struct sx_layout *layout, const struct sx_csv_cells *names)
{
    static const struct sx_column foreign = {"", SX_COLUMN_IGNORED};
    bool has_id = false;
    int known = 0;

    if (names->count > SX_MAX_COLUMNS)
        return 0;
    for (layout->count = 0; layout->count < names->count; layout->count++) {
        const struct sx_column *column = sx_column_named(sx_csv_trim(names->cell[layout->count]));

        layout->columns[layout->count] = column ? column : &foreign;
        has_id |= column && (column->type == SX_COLUMN_ID || column->type == SX_COLUMN_RAW_ID);
        known += column != NULL;
    }
    return has_id ? known : 0;
}

static int try_delimiter(struct sx_layout *layout, const char *line, const char *delimiter,
                         size_t length, struct sx_csv_cells *names)
{
    if (length == 0 || length >= SX_MAX_DELIMITER)
        return 0;
    *layout = (struct sx_layout){0};
    memcpy(layout->delimiter, delimiter, length);
    layout->quoted = length == 1 && (strchr(line, '"') || strchr(",;\t", *delimiter));
    if ((layout->quoted ? sx_csv_split_quoted(names, line, *delimiter)
                        : sx_csv_split_plain(names, line, layout->delimiter)) < 0)
        return 0;
    layout->trailing = names->count > 1 && !*names->cell[names->count - 1];
    names->count -= layout->trailing;
    return name_columns(layout, names);
}

/* Whether the line is field names with runs of spaces between them. */
static bool is_padded(const char *line)
{
    return sx_column_prefix(line + strspn(line, " ")) > 0 && !line[strcspn(line, "|,;\t")] &&
           (strstr(line, "  ") || line[strlen(line) - 1] == ' ');
}

bool sx_layout_header(struct sx_layout *layout, const char *line, struct sx_csv_cells *scratch)
{
    const char *after = line + sx_column_prefix(line);
    struct sx_layout trial;
    int best = 0;

    if (!strcasestr(line, "job"))
        return false;
    for (int i = 0; i < SX_COUNT(usual_delimiters) + SX_MAX_DELIMITER; i++) {
        /* Any other delimiter is what stands between the first name and the next. */
        bool usual = i < SX_COUNT(usual_delimiters);
        size_t length = usual ? 1 : (size_t)i - SX_COUNT(usual_delimiters) + 1;

        if (!usual && (after == line || strnlen(after, length) < length))
            break;

        int known =
            try_delimiter(&trial, line, usual ? usual_delimiters[i] : after, length, scratch);

        if (known > best && 3 * known > trial.count) {
            best = known;
            *layout = trial;
        }
    }
    if (strcasestr(line, "JobID") && is_padded(line) &&
        (best == 0 || *layout->delimiter == ' ' || best == 1)) {
        *layout = (struct sx_layout){0};
        return true;
    }
    return best > 0;
}

bool sx_layout_rule(struct sx_layout *layout, const char *header, const char *line,
                    struct sx_csv_cells *scratch)
{
    struct sx_layout ruled = {0};
    int count = 0;

    if (line[strspn(line, "- ")] || !strchr(line, '-'))
        return false;
    for (int i = 0; line[i] && count < SX_MAX_COLUMNS; i++)
        if (line[i] == '-' && (i == 0 || line[i - 1] == ' '))
            ruled.starts[count++] = i;
    if (sx_csv_split_fixed(scratch, header, ruled.starts, count) < 0 ||
        !name_columns(&ruled, scratch))
        return false;
    *layout = ruled;
    return true;
}

/* How well the line reads with the layout's delimiter: 2 exactly, 1 with cells to spare, or 0. */
static int fit(struct sx_layout *layout, const char *line, struct sx_csv_cells *cells)
{
    struct sx_acct_row row = sx_acct_row_blank(0);

    if (sx_csv_split_plain(cells, line, layout->delimiter) < 0 || cells->count < layout->count)
        return 0;
    layout->trailing = cells->count > layout->count && !*cells->cell[cells->count - 1];
    layout->quoted = !layout->delimiter[1] && strchr(",;\t", *layout->delimiter);
    if (cells->count > layout->count + layout->trailing)
        return 1;
    for (int i = 0; i < layout->count; i++)
        if (!sx_column_read(layout->columns[i], cells->cell[i], &row))
            return 0;
    return 2;
}

int sx_layout_fields(struct sx_layout *layout, const char *fields, const char *line,
                     struct sx_csv_cells *scratch, struct sx_error *err)
{
    struct sx_layout trial = {0};
    int best = 0;

    if (sx_csv_split_plain(scratch, fields, ",") < 0)
        return sx_fail_memory(err);
    for (int i = 0; i < scratch->count; i++)
        if (!sx_column_named(sx_csv_trim(scratch->cell[i])))
            return sx_fail(err, EINVAL, "--fields: '%s' is not one of sacct's fields",
                           scratch->cell[i]);
    if (!name_columns(&trial, scratch))
        return sx_fail(err, EINVAL, "--fields must include JobID");
    /* After the usual delimiters, it tries each stretch of punctuation that begins in the row. */
    for (int i = -SX_COUNT(usual_delimiters); best < 2 && (i < 0 || (line[i] && i < 200)); i++) {
        const char *at = i < 0 ? usual_delimiters[i + SX_COUNT(usual_delimiters)] : line + i;
        size_t length = 0;

        while (at[length] && !isalnum((unsigned char)at[length]) && length + 1 < SX_MAX_DELIMITER)
            length++;
        if (i > 0 && !isalnum((unsigned char)at[-1]))
            continue;
        for (; length > 0; length--) {
            snprintf(trial.delimiter, length + 1, "%s", at);

            int quality = fit(&trial, line, scratch);

            if (quality > best && (quality == 2 || i < 0)) {
                best = quality;
                *layout = trial;
            }
        }
    }
    if (best == 0)
        return sx_fail(err, EINVAL, "no delimiter cuts it into the %d fields of --fields",
                       trial.count);
    return 0;
}
