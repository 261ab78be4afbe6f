#ifndef SEXTANT_SEXTANT_ADVICE_PRINT_H
#define SEXTANT_SEXTANT_ADVICE_PRINT_H

#include "sextant/job_args.h"

/* `predict` and `advise` on a cluster: these ask the daemon, print, and return the exit status. */
int sx_advice_print_prediction(const struct sx_job_args *args);
int sx_advice_print(const struct sx_job_args *args);

#endif
