#ifndef SEXTANT_SEXTANT_JOB_ARGS_H
#define SEXTANT_SEXTANT_JOB_ARGS_H

#include "sextant/advice_print.h"

/* The arguments and options that predict and advise share. The parser is a child, whose input is a
 * zeroed struct sx_job_args. */
extern const struct argp_child sx_job_args_options[];

#define SX_GIB 0x1p30

#endif
