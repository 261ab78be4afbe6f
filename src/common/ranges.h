#ifndef SEXTANT_COMMON_RANGES_H
#define SEXTANT_COMMON_RANGES_H

#include <limits.h>
#include <stdbool.h>

/* Slurm's lists of indexes, as in --array=0-8:2,11%3, the job id 12_[4-9] or a printed bitmap. */

enum {
    SX_RANGES_MAX_INDEX = INT_MAX / 2 /* larger numbers are read as this one */
};

struct sx_range {
    int first, last, step;
};

/* Takes FIRST[-LAST[:STEP]] off the text. False, with the text unchanged, if there is no number,
 * if LAST is below FIRST, or if STEP is 0. */
bool sx_range_take(const char **text, struct sx_range *range);

/* An iterator over a list, which must outlive it. It ends at the first thing that is no range. */
struct sx_ranges {
    const char *rest;
    struct sx_range left; /* the indexes of the current range that are still to come */
    int max;
    bool sorted;
};

struct sx_ranges sx_ranges_begin(const char *text);

/* Also ends at a range that passes max, or does not lie above the one before. So any text, however
 * malformed, gives each index from 0 to max at most once. */
struct sx_ranges sx_ranges_begin_sorted(const char *text, int max);

/* False at the end. */
bool sx_ranges_next(struct sx_ranges *ranges, int *index);

/* Runs the iterator to its end, a range at a time. Returns the number of indexes, up to INT_MAX. */
int sx_ranges_count(struct sx_ranges *ranges);

/* The smallest index in the list, or -1 if it has none. */
int sx_ranges_min(const char *text);

#endif
