#ifndef SEXTANT_SEXTANT_ADVICE_PRINT_H
#define SEXTANT_SEXTANT_ADVICE_PRINT_H

#include "sextant/cli.h"

/* What `predict` and `advise` show of a job or a script on a cluster. */
struct sx_job_args {
    const char *job;  /* a job's id, or a script's path */
    char **arguments; /* the script's */
    int argument_count;
    double deadline, input_bytes; /* NaN if not given */
    bool json;
};

/* These ask the daemon and print. They return the exit status. */
int sx_advice_print_prediction(const struct sx_job_args *query);
int sx_advice_print(const struct sx_job_args *query);

#endif
