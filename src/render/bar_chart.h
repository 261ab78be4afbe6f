#ifndef SEXTANT_RENDER_BAR_CHART_H
#define SEXTANT_RENDER_BAR_CHART_H

#include <stdbool.h>
#include <stdio.h>

/* A bar of a chart for a page: a total, of which one part is bad and another unknown. */
struct sx_bar_chart_row {
    const char *label;
    double total, bad, unknown;
};

/* A figure with one horizontal bar for each. With legend, it names the parts. */
void sx_bar_chart_print_html(FILE *out, const char *title, const struct sx_bar_chart_row *bars,
                             int count, bool legend);

#endif
