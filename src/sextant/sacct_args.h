#ifndef SEXTANT_SEXTANT_SACCT_ARGS_H
#define SEXTANT_SEXTANT_SACCT_ARGS_H

#include "acct/read.h"
#include "sextant/cli.h"

/* Where a subcommand's jobs come from: a file of sacct's output, or sacct itself, with job ids and
 * its usual filters. Starts zeroed. */
struct sx_sacct_args {
    const char *file;
    struct sx_acct_read_opts opts;
    const char **filters; /* arguments for sacct */
    int filter_count;
    char *ids; /* separated by commas, or NULL */
};

/* A child parser, whose input is a struct sx_sacct_args. It takes the arguments too. */
extern const struct argp_child sx_sacct_args_parser[];

/* With context, an array's tasks come with the rest of it, and jobs that are named by id with
 * earlier runs of their names, to be compared with. Returns 0 or -1. Frees what the source holds.
 */
int sx_sacct_args_read(struct sx_sacct_args *args, bool with_comparisons, struct sx_acct_jobs *jobs,
                       struct sx_error *err);

#endif
