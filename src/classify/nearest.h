#ifndef SEXTANT_CLASSIFY_NEAREST_H
#define SEXTANT_CLASSIFY_NEAREST_H

#include <stdbool.h>

#include "classify/curves.h"

struct sx_error;

/* Nearest-neighbour search among runs' curves. One program has different curves on different node
 * types, so each channel is first rank-normalised among the runs on the same type. */

struct sx_nearest {
    int nearest; /* an index into the library, or -1 */
    double distance;
};

struct sx_nearest_opts {
    enum sx_metric metric;
    bool other_type; /* only runs on another type count */
};

/* The library's runs have distinct names. found is by run. Returns 0, or -1 (ENOMEM, or E2BIG for
 * too many pairs). */
int sx_nearest_find(const struct sx_curves *runs, int run_count, const struct sx_curves *library,
                    int library_count, struct sx_nearest_opts opts, struct sx_nearest *found,
                    struct sx_error *err);

#endif
