#ifndef SEXTANT_COUNSEL_H
#define SEXTANT_COUNSEL_H

#include "sextant/cli.h"

/* What `predict` and `advise` show of a job or a script on a cluster. */
struct sx_counsel_query {
    const char *subject; /* a job's id, or a script's path */
    char **arguments;    /* the script's */
    int argument_count;
    double deadline, input_bytes; /* NaN if not given */
    bool json;
};

/* These ask the daemon and print. They return the exit status. */
int sx_counsel_predict(const struct sx_counsel_query *query);
int sx_counsel_advise(const struct sx_counsel_query *query);

#endif
