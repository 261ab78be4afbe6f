#ifndef SEXTANT_GALLERY_H
#define SEXTANT_GALLERY_H

#include "classify/curves.h"
#include "common/names.h"

struct sx_error;

/* Runs' curves, read from a table with a row for each sample. Starts zeroed. */
struct sx_gallery {
    struct sx_curves *runs; /* in order of first appearance */
    int count;
    struct sx_names names, types;
};

/* The rows may come in any order. Returns 0, or -1 with the file and the line in err. */
int sx_gallery_read(struct sx_gallery *gallery, const char *path, struct sx_error *err);
void sx_gallery_clear(struct sx_gallery *gallery);

#endif
