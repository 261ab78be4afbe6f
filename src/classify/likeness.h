#ifndef SEXTANT_LIKENESS_H
#define SEXTANT_LIKENESS_H

#include <stdbool.h>

#include "classify/gallery.h"

/* Finds each run's nearest in a library. The same program draws other curves on another node type,
 * so each type's curves are first scaled by all the runs on that type. */

struct sx_likeness {
    int nearest; /* in the library, or -1 */
    double distance;
};

struct sx_comparing {
    enum sx_metric metric;
    bool other_type; /* only runs on another type count */
};

/* found is by run. Returns 0, or -1 (ENOMEM, or E2BIG for too many pairs). */
int sx_likeness_find(const struct sx_gallery *runs, const struct sx_gallery *library,
                     struct sx_comparing how, struct sx_likeness *found, struct sx_error *err);

#endif
