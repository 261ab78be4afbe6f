#ifndef SEXTANT_ADVICE_INDEXES_H
#define SEXTANT_ADVICE_INDEXES_H

#include <stdbool.h>

#include "job/input_sizes.h"

/* Steps through the indexes of an --array option, such as 0-8:2,11%3. An empty text is a plain
 * job, whose one index is -1. */
struct sx_index_list {
    const char *text; /* what is left of it */
    long next, last, step;
};

struct sx_index_list sx_index_list_begin(const char *text);

/* False at the end, or at the first item that is malformed. */
bool sx_index_list_next(struct sx_index_list *indexes, int *index);

/* The largest input of a job with these indexes, or NaN. */
double sx_index_list_largest_input(const char *text, const struct sx_input_sizes *sizes);

#endif
