#ifndef SEXTANT_SOURCE_H
#define SEXTANT_SOURCE_H

#include "acct/read.h"
#include "sextant/cli.h"

/* Where a subcommand's jobs come from: a file of sacct's output, or sacct itself, with job ids and
 * its usual filters. Starts zeroed. */
struct sx_source {
    const char *file;
    struct sx_reading reading;
    const char **filters; /* arguments for sacct */
    int filter_count;
    char *ids; /* separated by commas, or NULL */
};

/* A child parser, whose input is a struct sx_source. It takes the arguments too. */
extern const struct argp_child sx_source_options[];

/* With context, an array's tasks come with the rest of it, and jobs that are named by id with
 * earlier runs of their names, to be compared with. Returns 0 or -1. Frees what the source holds.
 */
int sx_source_read(struct sx_source *source, bool context, struct sx_accounts *accounts,
                   struct sx_error *err);

#endif
