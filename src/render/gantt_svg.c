#include <math.h>
#include <string.h>

#include "common/array.h"
#include "common/escape.h"
#include "render/gantt.h"

enum {
    WIDTH = 1100,
    RIGHT = 20,
    HEADING = 34,
    AXIS = 26,
    BAND_GAP = 5,
    LETTER = 7, /* a generous guess at a letter's width */
    LINE = 18,
    MAX_IN_LEGEND = 24,
};

struct svg_frame {
    const struct sx_gantt *gantt;
    FILE *out;
    double left, scale; /* pixels a second */
    double row, gap, bands;
};

static const char *colour_of(int stage)
{
    static const char *const colours[] = {"#6aa9e0", "#f2a541", "#6cc08b", "#e8798a",
                                          "#a991d9", "#5cc8c8", "#d9ce5a", "#c49a7c",
                                          "#e6a1d6", "#a6b1bb", "#a9cf6b", "#f0b9a0"};

    return colours[stage % SX_COUNT(colours)];
}

static double top_of(const struct svg_frame *frame, int panel, int node)
{
    return panel * (HEADING + frame->bands + AXIS) + HEADING +
           frame->gantt->first_row[node] * frame->row + node * frame->gap;
}

static void print_label(FILE *out, double x, double y, const char *attributes, const char *text)
{
    fprintf(out, "<text x=\"%.1f\" y=\"%.1f\"%s>", x, y, attributes);
    sx_escape_print_markup(out, text);
    fputs("</text>\n", out);
}

static void print_panel(const struct svg_frame *frame, int panel)
{
    const struct sx_gantt *gantt = frame->gantt;
    double top = top_of(frame, panel, 0), tick = sx_gantt_tick(gantt->span, 12), named = 0;

    fprintf(frame->out, "<text x=\"%.1f\" y=\"%.1f\" font-size=\"15\" font-weight=\"bold\">",
            frame->left, top - 10);
    sx_escape_print_markup(frame->out, gantt->title[panel] ? gantt->title[panel] : "Plan");
    fprintf(frame->out, ": %s</text>\n", sx_units_duration(gantt->end[panel]).text);
    for (int n = 0; n < gantt->nodes.count; n++) {
        double y = top_of(frame, panel, n), height = top_of(frame, panel, n + 1) - y - frame->gap;

        fprintf(frame->out,
                "<rect x=\"%.1f\" y=\"%.2f\" width=\"%.1f\" height=\"%.2f\" fill=\"#f1f3f5\"/>\n",
                frame->left, y, WIDTH - RIGHT - frame->left, height);
        if (y + height / 2 >= named + 13) {
            named = y + height / 2;
            print_label(frame->out, frame->left - 8, named + 4, " text-anchor=\"end\"",
                        gantt->nodes.text[n]);
        }
    }
    for (int mark = 0; mark * tick <= gantt->span; mark++) {
        double x = frame->left + mark * tick * frame->scale;

        fprintf(frame->out, "<path d=\"M%.1f %.1fv%.1f\" stroke=\"#d0d5da\"/>\n", x, top,
                frame->bands);
        print_label(frame->out, x, top + frame->bands + 14, " text-anchor=\"middle\" fill=\"#555\"",
                    sx_gantt_mark(mark * tick, tick).text);
    }
}

static void print_bar(const struct svg_frame *frame, const struct sx_gantt_bar *bar)
{
    double x = frame->left + bar->start * frame->scale;
    double y = top_of(frame, bar->panel, bar->node) + bar->row * frame->row;
    double width = (bar->end - bar->start) * frame->scale, height = bar->rows * frame->row;
    double across = width > 3 ? 0.8 : 0, down = frame->row > 4 ? 1 : 0;

    fprintf(frame->out,
            "<rect x=\"%.2f\" y=\"%.2f\" width=\"%.2f\" height=\"%.2f\" fill=\"%s\"%s><title>", x,
            y, fmax(width - across, 0.4), height - down, colour_of(bar->stage),
            bar->critical ? " stroke=\"#222\"" : "");
    sx_escape_print_markup(frame->out, bar->label);
    fprintf(frame->out, ": from %s to %s</title></rect>\n", sx_units_duration(bar->start).text,
            sx_units_duration(bar->end).text);
    if (height >= 13 && sx_escape_width(bar->label) * (LETTER - 1) + 6 <= width)
        print_label(frame->out, x + 3, y + height / 2 + 3,
                    " font-size=\"10\" pointer-events=\"none\"", bar->label);
}

/* Returns the legend's height. With no stream, it only measures. */
static double print_legend(const struct svg_frame *frame, FILE *out, double top)
{
    const struct sx_gantt *gantt = frame->gantt;
    int shown = SX_MIN(gantt->stages.count, MAX_IN_LEGEND);
    double x = frame->left, y = top;
    bool critical = false;

    for (int i = 0; i < gantt->bar_count; i++)
        critical |= gantt->bars[i].critical;
    for (int stage = 0; stage < shown + critical; stage++) {
        const char *name = stage < shown ? gantt->stages.text[stage] : "critical path";
        double width = 30 + LETTER * sx_escape_width(name);

        if (x > frame->left && x + width > WIDTH) {
            x = frame->left;
            y += LINE;
        }
        if (out) {
            fprintf(out, "<rect x=\"%.1f\" y=\"%.1f\" width=\"11\" height=\"11\" fill=\"%s\"%s/>\n",
                    x, y, stage < shown ? colour_of(stage) : "none",
                    stage < shown ? "" : " stroke=\"#222\"");
            print_label(out, x + 16, y + 10, "", name);
        }
        x += width;
    }
    return y + LINE + 6 - top;
}

void sx_gantt_print_svg(const struct sx_gantt *gantt, FILE *out)
{
    int nodes = gantt->nodes.count, rows = SX_MAX(gantt->first_row[nodes], 1), name = 3;
    struct svg_frame frame = {.gantt = gantt, .out = out};

    for (int n = 0; n < nodes; n++)
        name = SX_MAX(name, sx_escape_width(gantt->nodes.text[n]));
    frame.left = 20 + LETTER * SX_MIN(name, 30);
    frame.scale = (WIDTH - RIGHT - frame.left) / gantt->span;
    frame.row = fmax(fmin(600.0 / gantt->panels / rows, 20), 0.5);
    frame.gap = fmin(frame.row / 2, BAND_GAP);
    frame.bands = rows * frame.row + nodes * frame.gap;

    double panels = gantt->panels * (HEADING + frame.bands + AXIS);
    double height = ceil(panels + print_legend(&frame, NULL, 0));

    fprintf(out,
            "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%.0f\" "
            "viewBox=\"0 0 %d %.0f\" font-family=\"sans-serif\" font-size=\"12\" role=\"img\">\n"
            "<title>Gantt chart</title>\n<rect width=\"100%%\" height=\"100%%\" fill=\"#fff\"/>\n",
            WIDTH, height, WIDTH, height);
    for (int panel = 0; panel < gantt->panels; panel++)
        print_panel(&frame, panel);
    /* Outlined bars go last, so that their neighbours do not cover the line. */
    for (int critical = 0; critical < 2; critical++)
        for (int i = 0; i < gantt->bar_count; i++)
            if (gantt->bars[i].critical == critical)
                print_bar(&frame, &gantt->bars[i]);
    print_legend(&frame, out, panels);
    fputs("</svg>\n", out);
}
