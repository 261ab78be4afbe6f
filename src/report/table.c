#include "report/table.h"

#include <math.h>
#include <string.h>

#include "common/array.h"
#include "common/text.h"
#include "common/units.h"

enum {
    MOST_COLUMNS = 32,
    WIDEST_TEXT = 32
};

static const void *cell(const struct sx_table *table, int row, const struct sx_table_column *column)
{
    return (const char *)table->rows + row * table->row_size + column->offset;
}

static const char *text_at(const struct sx_table *table, int row,
                           const struct sx_table_column *column)
{
    return *(const char *const *)cell(table, row, column);
}

static double number_at(const struct sx_table *table, int row, const struct sx_table_column *column)
{
    return *(const double *)cell(table, row, column);
}

/* A cell for people. It may be written into the label. */
static const char *shown(const struct sx_table *table, int row,
                         const struct sx_table_column *column, struct sx_label *label)
{
    if (column->look == SX_LOOK_TEXT)
        return text_at(table, row, column) ? text_at(table, row, column) : "-";

    double value = number_at(table, row, column);

    if (!isfinite(value))
        return "-";
    /* printf is several times faster on integers. */
    if (column->look == SX_LOOK_PERCENT && fabs(value) < 1e15)
        snprintf(label->text, sizeof(label->text), "%lld%%", llrint(100 * value));
    else if ((column->look == SX_LOOK_COUNT || value >= 100) && fabs(value) < 1e15)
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
    const struct sx_table_column *columns[MOST_COLUMNS];
    int width[MOST_COLUMNS], count = 0;
    struct sx_label label;

    for (const struct sx_table_column *column = table->columns; column->key && count < MOST_COLUMNS;
         column++) {
        if (!column->heading)
            continue;
        width[count] = (int)strlen(column->heading);
        for (int row = 0; row < table->count; row++) {
            int needed = sx_text_width(shown(table, row, column, &label));

            width[count] = SX_MAX(width[count], SX_MIN(needed, WIDEST_TEXT));
        }
        columns[count++] = column;
    }
    for (int row = -1; row < table->count; row++) {
        for (int c = 0; c < count; c++) {
            const char *text =
                row < 0 ? columns[c]->heading : shown(table, row, columns[c], &label);

            if (columns[c]->look != SX_LOOK_TEXT)
                fprintf(out, "%*s", width[c], text);
            else if (c + 1 < count)
                sx_text_print_column(out, text, width[c]);
            else
                sx_text_print(out, text);
            fputs(c + 1 < count ? "  " : "\n", out);
        }
    }
}

void sx_table_print_csv(const struct sx_table *table, FILE *out)
{
    for (int row = -1; row < table->count; row++) {
        for (const struct sx_table_column *column = table->columns; column->key; column++) {
            if (row < 0)
                fputs(column->key, out);
            else if (column->look == SX_LOOK_TEXT && text_at(table, row, column))
                sx_text_print_cell(out, text_at(table, row, column));
            else if (column->look != SX_LOOK_TEXT && isfinite(number_at(table, row, column)))
                sx_emit_number(&(struct sx_emitter){out}, NULL, number_at(table, row, column));
            fputc(column[1].key ? ',' : '\n', out);
        }
    }
}

void sx_table_print_html(const struct sx_table *table, FILE *out)
{
    struct sx_label label;

    fputs("<div class=\"scroll\"><table>\n<thead><tr>", out);
    for (const struct sx_table_column *column = table->columns; column->key; column++)
        if (column->heading)
            fprintf(out, "<th%s><button>%s</button></th>",
                    column->look == SX_LOOK_TEXT ? "" : " class=\"n\"", column->heading);
    fputs("</tr></thead>\n<tbody>\n", out);
    for (int row = 0; row < table->count; row++) {
        fputs("<tr>", out);
        for (const struct sx_table_column *column = table->columns; column->key; column++) {
            if (!column->heading)
                continue;
            if (column->look == SX_LOOK_TEXT)
                fputs("<td>", out);
            else
                fprintf(out, "<td class=\"n\" data-value=\"%.9g\">",
                        isfinite(number_at(table, row, column)) ? number_at(table, row, column)
                                                                : -1);
            sx_text_print_markup(out, shown(table, row, column, &label));
            fputs("</td>", out);
        }
        fputs("</tr>\n", out);
    }
    fputs("</tbody></table></div>\n", out);
}

void sx_table_emit(const struct sx_table *table, struct sx_emitter *emitter, const char *key)
{
    sx_emit_open(emitter, key, '[');
    for (int row = 0; row < table->count; row++) {
        sx_emit_open(emitter, NULL, '{');
        for (const struct sx_table_column *column = table->columns; column->key; column++) {
            if (column->look == SX_LOOK_TEXT)
                sx_emit_text(emitter, column->key, text_at(table, row, column));
            else
                sx_emit_number(emitter, column->key, number_at(table, row, column));
        }
        sx_emit_close(emitter, '}');
    }
    sx_emit_close(emitter, ']');
}
