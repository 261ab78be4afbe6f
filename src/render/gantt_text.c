#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "common/array.h"
#include "common/escape.h"
#include "render/gantt.h"

/* A larger chart shows each node on one line, and then only the first nodes. */
enum {
    MAX_LINES = 40,
    MAX_NAME_COLUMNS = 14,
    LETTERS = 26
};

struct text_canvas {
    const struct sx_gantt *gantt;
    FILE *out;
    bool colour, folded;
    int margin, width, lines;
    struct text_cell {
        char letter; /* a capital where a task starts */
        float cover; /* how much of the cell that task covers */
    } * cells;
};

static void put_letter(const struct text_canvas *canvas, char letter)
{
    static const int colours[] = {75, 214, 77, 204, 141, 51, 227, 173, 213, 250};

    if (!letter)
        fputc('.', canvas->out);
    else if (canvas->colour)
        fprintf(canvas->out, "\033[30;48;5;%dm%c\033[0m",
                colours[((letter | ' ') - 'a') % SX_COUNT(colours)], letter);
    else
        fputc(letter, canvas->out);
}

static void paint(struct text_canvas *canvas, const struct sx_gantt_bar *bar)
{
    double scale = canvas->width / canvas->gantt->span;
    double from = bar->start * scale, to = bar->end * scale;
    int first = canvas->folded ? bar->node : canvas->gantt->first_row[bar->node] + bar->row;
    int last = SX_MIN(first + (canvas->folded ? 1 : bar->rows), canvas->lines);

    for (int line = first; line < last; line++) {
        char base = 'A';

        for (int x = SX_MAX((int)from, 0); x < to && x < canvas->width; x++) {
            struct text_cell *cell = &canvas->cells[line * canvas->width + x];
            float cover = (float)(fmin(to, x + 1) - fmax(from, x));

            if (cover > cell->cover) {
                *cell = (struct text_cell){(char)(base + bar->stage % LETTERS), cover};
                base = 'a';
            }
        }
    }
}

static void print_panel(struct text_canvas *canvas, int panel)
{
    const struct sx_gantt *gantt = canvas->gantt;
    int node = 0;

    memset(canvas->cells, 0, (size_t)canvas->lines * canvas->width * sizeof(*canvas->cells));
    for (int i = 0; i < gantt->bar_count; i++)
        if (gantt->bars[i].panel == panel)
            paint(canvas, &gantt->bars[i]);
    if (gantt->title[panel]) {
        sx_escape_print(canvas->out, gantt->title[panel]);
        fprintf(canvas->out, ": %s\n", sx_units_duration(gantt->end[panel]).text);
    }
    for (int line = 0; line < canvas->lines; line++) {
        bool named = canvas->folded || gantt->first_row[node] == line;

        sx_escape_print_column(canvas->out, named ? gantt->nodes.text[node++] : "", canvas->margin);
        fputs(" |", canvas->out);
        for (int x = 0; x < canvas->width; x++)
            put_letter(canvas, canvas->cells[line * canvas->width + x].letter);
        fputc('\n', canvas->out);
    }
    if (node < gantt->nodes.count)
        fprintf(canvas->out, "and %d more nodes\n", gantt->nodes.count - node);
}

static void print_axis(const struct text_canvas *canvas)
{
    double span = canvas->gantt->span, tick = sx_gantt_tick(span, canvas->width / 10);
    int column = 0;

    fprintf(canvas->out, "%*s", canvas->margin + 1, "");
    for (int mark = 0; mark * tick < span; mark++) {
        int x = (int)(mark * tick / span * canvas->width);
        struct sx_shortstr label = sx_gantt_mark(mark * tick, tick);

        if (x >= column && x + (int)strlen(label.text) <= canvas->width)
            column += fprintf(canvas->out, "%*s^%s", x - column, "", label.text);
    }
    fputc('\n', canvas->out);
}

static void print_legend(const struct text_canvas *canvas)
{
    const struct sx_strtab *stages = &canvas->gantt->stages;
    int column = 0;

    for (int stage = 0; stage < SX_MIN(stages->count, LETTERS); stage++) {
        int width = sx_escape_width(stages->text[stage]) + 4;

        if (column > 0 && column + width > canvas->width + canvas->margin) {
            fputc('\n', canvas->out);
            column = 0;
        }
        fputs(column > 0 ? "  " : "", canvas->out);
        put_letter(canvas, (char)('A' + stage));
        fputc(' ', canvas->out);
        sx_escape_print(canvas->out, stages->text[stage]);
        column += width;
    }
    if (stages->count > LETTERS)
        fprintf(canvas->out, "\nand %d more, which use the letters again", stages->count - LETTERS);
    fputc('\n', canvas->out);
}

int sx_gantt_print_text(const struct sx_gantt *gantt, FILE *out, int columns, bool colour)
{
    int rows = gantt->first_row[gantt->nodes.count];
    struct text_canvas canvas = {
        .gantt = gantt, .out = out, .colour = colour, .folded = rows > MAX_LINES};

    for (int n = 0; n < gantt->nodes.count; n++)
        canvas.margin = SX_MAX(canvas.margin, sx_escape_width(gantt->nodes.text[n]));
    canvas.margin = SX_MIN(canvas.margin, MAX_NAME_COLUMNS);
    canvas.width = SX_MAX(columns - canvas.margin - 3, 20);
    canvas.lines = canvas.folded ? SX_MIN(gantt->nodes.count, MAX_LINES) : rows;
    if (!SX_NEW(canvas.cells, (size_t)canvas.lines * canvas.width))
        return -1;
    for (int panel = 0; panel < gantt->panels; panel++) {
        print_panel(&canvas, panel);
        print_axis(&canvas);
    }
    print_legend(&canvas);
    free(canvas.cells);
    return 0;
}
