#ifndef SEXTANT_SEXTANT_CHART_H
#define SEXTANT_SEXTANT_CHART_H

#include "render/gantt.h"
#include "sextant/cli.h"

/* The options --html and --svg, for subcommands that draw a Gantt chart. */
struct sx_chart_files {
    const char *html, *svg;
};

/* A child parser, whose input is a struct sx_chart_files. */
extern const struct argp_child sx_chart_options[];

/* Lays the chart out, writes the files that were asked for and, if shown, prints it on stdout.
 * The page has the title and the caption. Returns 0 or -1. */
int sx_chart_output(struct sx_gantt *gantt, const struct sx_chart_files *files, bool shown,
                    const char *title, const char *caption, struct sx_error *err);

#endif
