#ifndef SEXTANT_SEXTANT_REPORT_PRINT_H
#define SEXTANT_SEXTANT_REPORT_PRINT_H

#include <stdio.h>

#include "score/waste.h"

/* The report on waste, in each form. limit is the most groups to list. */
void sx_report_print_text(const struct sx_waste *waste, enum sx_waste_grouping by, int limit,
                          FILE *out);
void sx_report_print_json(const struct sx_waste *waste, enum sx_waste_grouping by, int limit,
                          FILE *out);
void sx_report_print_csv(const struct sx_waste *waste, enum sx_waste_grouping by, int limit,
                         FILE *out);
void sx_report_print_html(const struct sx_waste *waste, enum sx_waste_grouping by, int limit,
                          FILE *out);

#endif
