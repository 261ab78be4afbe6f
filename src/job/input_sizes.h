#ifndef SEXTANT_JOB_INPUT_SIZES_H
#define SEXTANT_JOB_INPUT_SIZES_H

#include <stdbool.h>

/* The sizes of an array's inputs, in a form that is short enough to ride in an environment
 * variable from sbatch to slurmctld: two characters a task, right to within 0.6%.
 * The text is 'A' (tasks' own indexes) or 'R' (counted from the array's first index), then runs
 * of ";INDEX:" and the codes of consecutive tasks. */

/* Linux refuses to start a program whose environment has a string of 128 KiB. */
enum {
    SX_INPUT_SIZES_MAX_TEXT = 120000
};

struct sx_input_size {
    int index;
    double bytes;
};

struct sx_input_sizes {
    bool relative;
    struct sx_input_size *items; /* by rising index */
    int count;
    double typical; /* their geometric mean; set by sx_input_sizes_decode() */
};

/* Whether one size is every task's. */
static inline bool sx_input_sizes_is_shared(const struct sx_input_sizes *sizes)
{
    return sizes->relative && sizes->count == 1 && sizes->items[0].index == 0;
}

/* Sizes with one code are the same in the text. */
int sx_input_sizes_code(double bytes);

/* Sorts the items. The caller frees the result. NULL means ENOMEM, or E2BIG past the limit. */
char *sx_input_sizes_encode(struct sx_input_sizes *sizes);

/* The text may go on after a blank or a line break. The caller frees sizes->items in either case.
 * Returns 0, or -1 (EINVAL, ENOMEM). */
int sx_input_sizes_decode(const char *text, struct sx_input_sizes *sizes);

/* The size for a task of an array that starts at first, or NaN. A plain job's task is -1. */
double sx_input_sizes_find(const struct sx_input_sizes *sizes, int first, int task);

#endif
