#ifndef SEXTANT_CLASSIFY_NEAREST_H
#define SEXTANT_CLASSIFY_NEAREST_H

#include <stdbool.h>

#include "formats/curve_set.h"

/* Finds each run's nearest in a library. The same program draws other curves on another node type,
 * so each type's curves are first scaled by all the runs on that type. */

struct sx_nearest {
    int nearest; /* in the library, or -1 */
    double distance;
};

struct sx_nearest_opts {
    enum sx_metric metric;
    bool other_type; /* only runs on another type count */
};

/* found is by run. Returns 0, or -1 (ENOMEM, or E2BIG for too many pairs). */
int sx_nearest_find(const struct sx_curve_set *runs, const struct sx_curve_set *library,
                    struct sx_nearest_opts opts, struct sx_nearest *found, struct sx_error *err);

#endif
