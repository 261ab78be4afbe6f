#ifndef SEXTANT_CSV_NUMBER_H
#define SEXTANT_CSV_NUMBER_H

#include <stdbool.h>

/* How one file writes its numbers, as far as they have shown. Starts zeroed. */
struct sx_csv_number_style {
    char decimal, grouping; /* '.', ',' or 0 */
    bool semicolons; /* they cut its cells, as spreadsheets do where ',' is the decimal mark */
};

/* Reads 1234.5, 1234,5, 1,234.5, 1.234,5, 1 234,5 or 1'234.5. NaN if it is no finite number, or if
 * nothing tells what the mark in a number like 1,234 means; *ambiguous says which. */
double sx_csv_number_parse(struct sx_csv_number_style *style, const char *text, bool *ambiguous);

#endif
