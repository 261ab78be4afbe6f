#ifndef SEXTANT_LIMIT_H
#define SEXTANT_LIMIT_H

#include "common/units.h"

/* The limits to ask for: a need with its safety margin, and sbatch's option for a limit. */

double sx_limit_time(double seconds);
double sx_limit_memory(double bytes);

struct sx_label sx_limit_time_option(double seconds);
struct sx_label sx_limit_memory_option(double bytes); /* of one node */

#endif
