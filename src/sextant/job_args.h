#ifndef SEXTANT_SEXTANT_JOB_ARGS_H
#define SEXTANT_SEXTANT_JOB_ARGS_H

#include "common/units.h"
#include "sextant/cli.h"

/* The arguments and options that `predict` and `advise` share. */
struct sx_job_args {
    const char *job;  /* a job's id, or a script's path */
    char **arguments; /* the script's */
    int argument_count;
    double deadline, input_bytes; /* NaN if not given */
    bool json;
};

/* A child parser, whose input is a zeroed struct sx_job_args. */
extern const struct argp_child sx_job_args_options[];

#endif
