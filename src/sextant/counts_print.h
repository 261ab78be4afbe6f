#ifndef SEXTANT_SEXTANT_COUNTS_PRINT_H
#define SEXTANT_SEXTANT_COUNTS_PRINT_H

#include "common/json.h"
#include "common/units.h"

/* Prints the part of `sextant advise` on counts: the table of types and counts with the scaling
 * curve, if the job has one, and what to try next. */
void sx_counts_print(const json_object *answer, bool soonest);

struct sx_shortstr sx_counts_cost_label(double cost);

#endif
