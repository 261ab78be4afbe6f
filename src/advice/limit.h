#ifndef SEXTANT_ADVICE_LIMIT_H
#define SEXTANT_ADVICE_LIMIT_H

#include <stdbool.h>

#include "common/units.h"

/* The limits to ask for: a need with its safety margin, and sbatch's option for a limit. */

/* The need that a run shows. One that was stopped at its limit needed more: with the margin, twice
 * as much. */
double sx_limit_time_need(double seconds, bool timed_out);
double sx_limit_memory_need(double bytes, bool ran_out);

double sx_limit_time(double seconds);
double sx_limit_memory(double bytes);

/* sbatch takes only one of --mem, --mem-per-cpu and --mem-per-gpu, so advice keeps the job's. */
enum sx_memory_per {
    SX_MEMORY_PER_NODE,
    SX_MEMORY_PER_CPU,
    SX_MEMORY_PER_GPU,
};

struct sx_shortstr sx_limit_time_option(double seconds);
struct sx_shortstr sx_limit_memory_option(double bytes); /* of one node */
struct sx_shortstr sx_limit_memory_option_per(double bytes, enum sx_memory_per per);

/* The same in two steps, so that a limit can be kept under a maximum: rounding up to a figure that
 * people would write, and the option for a limit as it is. */
double sx_limit_time_rounded(double seconds);
double sx_limit_memory_rounded(double bytes);
struct sx_shortstr sx_limit_time_option_exact(double seconds);
struct sx_shortstr sx_limit_memory_option_exact(double bytes, enum sx_memory_per per);

#endif
