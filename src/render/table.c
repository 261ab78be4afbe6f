#include "render/table.h"

#include <math.h>
#include <string.h>

#include "common/array.h"
#include "common/escape.h"
#include "common/units.h"

enum {
    MAX_COLUMNS = 32,
    MAX_TEXT_WIDTH = 32
};

static const void *row_at(const struct sx_table *table, int index)
{
    return table->make_row ? table->make_row(table->context, index)
                           : (const char *)table->rows + index * table->row_size;
}

static const char *text_at(const void *row, const struct sx_table_column *column)
{
    return *(const char *const *)((const char *)row + column->offset);
}

static double number_at(const void *row, const struct sx_table_column *column)
{
    return *(const double *)((const char *)row + column->offset);
}

/* A cell for people. It may be written into the label. */
static const char *shown(const void *row, const struct sx_table_column *column,
                         struct sx_shortstr *label)
{
    if (column->format == SX_TABLE_TEXT)
        return text_at(row, column) ? text_at(row, column) : "-";

    double value = number_at(row, column);

    if (!isfinite(value))
        return "-";
    if (column->format == SX_TABLE_DURATION || column->format == SX_TABLE_BYTES) {
        *label =
            column->format == SX_TABLE_BYTES ? sx_units_bytes(value) : sx_units_duration(value);
        return label->text;
    }
    /* printf is several times faster on integers. */
    if (column->format == SX_TABLE_PERCENT && fabs(value) < 1e15)
        snprintf(label->text, sizeof(label->text), "%lld%%", llrint(100 * value));
    else if ((column->format == SX_TABLE_COUNT || value >= 100) && fabs(value) < 1e15)
        snprintf(label->text, sizeof(label->text), "%lld", llrint(value));
    else
        snprintf(label->text, sizeof(label->text),
                 value >= 1e15 ? "%.3g"
                 : value >= 1  ? "%.1f"
                               : "%.2f",
                 value);
    return label->text;
}

void sx_table_print_text(const struct sx_table *table, FILE *out)
{
    const struct sx_table_column *columns[MAX_COLUMNS];
    int width[MAX_COLUMNS], count = 0;
    struct sx_shortstr label;

    for (const struct sx_table_column *column = table->columns; column->key && count < MAX_COLUMNS;
         column++) {
        if (column->heading) {
            width[count] = (int)strlen(column->heading);
            columns[count++] = column;
        }
    }
    for (int i = 0; i < table->count; i++) {
        const void *row = row_at(table, i);

        for (int c = 0; c < count; c++) {
            int needed = sx_escape_width(shown(row, columns[c], &label));

            width[c] = SX_MAX(width[c], SX_MIN(needed, MAX_TEXT_WIDTH));
        }
    }
    for (int i = -1; i < table->count; i++) {
        const void *row = i < 0 ? NULL : row_at(table, i);

        for (int c = 0; c < count; c++) {
            const char *text = i < 0 ? columns[c]->heading : shown(row, columns[c], &label);

            if (columns[c]->format != SX_TABLE_TEXT)
                fprintf(out, "%*s", width[c], text);
            else if (c + 1 < count)
                sx_escape_print_column(out, text, width[c]);
            else
                sx_escape_print(out, text);
            fputs(c + 1 < count ? "  " : "\n", out);
        }
    }
}

void sx_table_print_csv(const struct sx_table *table, FILE *out)
{
    for (int i = -1; i < table->count; i++) {
        const void *row = i < 0 ? NULL : row_at(table, i);

        for (const struct sx_table_column *column = table->columns; column->key; column++) {
            if (i < 0)
                fputs(column->key, out);
            else if (column->format == SX_TABLE_TEXT && text_at(row, column))
                sx_escape_print_cell(out, text_at(row, column));
            else if (column->format != SX_TABLE_TEXT && isfinite(number_at(row, column)))
                sx_json_write_number(&(struct sx_json_writer){out}, NULL, number_at(row, column));
            fputc(column[1].key ? ',' : '\n', out);
        }
    }
}

void sx_table_print_html(const struct sx_table *table, FILE *out)
{
    struct sx_shortstr label;

    fputs("<div class=\"scroll\"><table>\n<thead><tr>", out);
    for (const struct sx_table_column *column = table->columns; column->key; column++)
        if (column->heading)
            fprintf(out, "<th%s><button>%s</button></th>",
                    column->format == SX_TABLE_TEXT ? "" : " class=\"n\"", column->heading);
    fputs("</tr></thead>\n<tbody>\n", out);
    for (int i = 0; i < table->count; i++) {
        const void *row = row_at(table, i);

        fputs("<tr>", out);
        for (const struct sx_table_column *column = table->columns; column->key; column++) {
            if (!column->heading)
                continue;
            if (column->format == SX_TABLE_TEXT)
                fputs("<td>", out);
            else
                fprintf(out, "<td class=\"n\" data-value=\"%.9g\">",
                        isfinite(number_at(row, column)) ? number_at(row, column) : -1);
            sx_escape_print_markup(out, shown(row, column, &label));
            fputs("</td>", out);
        }
        fputs("</tr>\n", out);
    }
    fputs("</tbody></table></div>\n", out);
}

void sx_table_write_json(const struct sx_table *table, struct sx_json_writer *writer,
                         const char *key)
{
    sx_json_write_open(writer, key, '[');
    for (int i = 0; i < table->count; i++) {
        const void *row = row_at(table, i);

        sx_json_write_open(writer, NULL, '{');
        for (const struct sx_table_column *column = table->columns; column->key; column++) {
            if (column->format == SX_TABLE_TEXT)
                sx_json_write_string(writer, column->key, text_at(row, column));
            else
                sx_json_write_number(writer, column->key, number_at(row, column));
        }
        sx_json_write_close(writer, '}');
    }
    sx_json_write_close(writer, ']');
}

void sx_table_print_json(const struct sx_table *table, const char *key, FILE *out)
{
    struct sx_json_writer writer = {.out = out};

    sx_json_write_open(&writer, NULL, '{');
    sx_table_write_json(table, &writer, key);
    sx_json_write_close(&writer, '}');
    fputc('\n', out);
}
