#ifndef SEXTANT_FORMATS_CURVE_SET_H
#define SEXTANT_FORMATS_CURVE_SET_H

#include <stdio.h>

#include "classify/curves.h"
#include "common/strtab.h"

struct sx_error;

/* Runs' curves, read from a table with a row for each sample. Starts zeroed. */
struct sx_curve_set {
    struct sx_curves *runs; /* in order of first appearance */
    int count;
    struct sx_strtab names, types;
};

/* The rows may come in any order. Returns 0, or -1 with the file and the line in err. */
int sx_curve_set_read(struct sx_curve_set *set, const char *path, struct sx_error *err);

/* The run of that name, which is added if it is new. It must then be given a point. It may move
 * when another is added. NULL on failure. */
struct sx_curves *sx_curve_set_add(struct sx_curve_set *set, const char *name, const char *type,
                                   struct sx_error *err);

/* As CSV that sx_curve_set_read() takes. */
void sx_curve_set_print(const struct sx_curve_set *set, FILE *out);

void sx_curve_set_clear(struct sx_curve_set *set);

#endif
