#ifndef SEXTANT_ACCT_VALUES_H
#define SEXTANT_ACCT_VALUES_H

#include <math.h>
#include <stdbool.h>
#include <stdint.h>

/* Parsers for sacct's values, also as spreadsheets save them again. Each returns false if the text
 * is malformed. It gives NaN for what is empty, or is a word such as UNLIMITED. */

/* A whole number, perhaps grouped in thousands, or in Slurm's short form: 1.5K is 1536. */
bool sx_value_count(const char *text, double *out);

/* [D-]HH:MM:SS or MM:SS.mmm, in seconds. */
bool sx_value_duration(const char *text, double *out);

/* With K, M, G, T or P, or else in the given unit. *end receives what follows; if end is NULL,
 * nothing may. */
bool sx_value_bytes(const char *text, double unit, double *out, const char **end);

/* Seconds since the epoch. A date whose day and month cannot be told apart gives NaN too. */
bool sx_value_date(const char *text, double *out);

/* Reads a job's id: 12, 12_3, 12_[1-9:2%4] or 12+1. Returns its length, or 0 if there is none. */
int sx_id_parse(const char *text, uint32_t *number, int *task, int *tasks);

static inline double sx_either(double first, double second)
{
    return isnan(first) ? second : first;
}

/* Unknown only if both are. */
static inline double sx_sum_known(double a, double b)
{
    return isnan(a) ? b : isnan(b) ? a : a + b;
}

/* Accounting writes 0 for much that it did not measure. */
static inline double sx_if_positive(double value)
{
    return value > 0 ? value : NAN;
}

#endif
