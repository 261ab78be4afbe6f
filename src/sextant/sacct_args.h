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
    char *ids;       /* separated by commas, or NULL */
    bool json;       /* --json, which all these subcommands have */
    bool whole_runs; /* an id stands for all jobs of its workflow's run or its loop */

    /* Unless NULL, it sees the file first. Returns 1 if that was in a format of its own and it has
     * read it, 0 if it has taken nothing, or -1. */
    int (*read_other)(void *context, struct sx_linereader *lines,
                      const struct sx_acct_read_opts *opts, struct sx_error *err);
    void *context;
};

/* A child parser, whose input is a struct sx_sacct_args. It takes the arguments too. Where the
 * subcommand has no parser of its own, argp passes it the subcommand's input. */
extern const struct argp_child sx_sacct_args_parser[];

/* With comparisons, it also fetches the rest of each array, and earlier runs of the jobs that are
 * named by id, as comparison_only jobs. Returns 0 or -1. Frees the filters and the ids. */
int sx_sacct_args_read(struct sx_sacct_args *args, bool with_comparisons, struct sx_acct_jobs *jobs,
                       struct sx_error *err);

#endif
