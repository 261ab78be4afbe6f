#ifndef SEXTANT_BARS_H
#define SEXTANT_BARS_H

#include <stdbool.h>
#include <stdio.h>

/* A bar of a chart for a page: a total, of which one part is bad and another unknown. */
struct sx_stacked_bar {
    const char *label;
    double total, bad, unknown;
};

/* A figure with one horizontal bar for each. With legend, it names the parts. */
void sx_bars_print_html(FILE *out, const char *title, const struct sx_stacked_bar *bars, int count,
                        bool legend);

#endif
