#ifndef SEXTANT_STORE_SALVAGE_H
#define SEXTANT_STORE_SALVAGE_H

#include <limits.h>
#include <stdint.h>

struct sx_error;

struct sx_salvage {
    char kept[PATH_MAX]; /* the damaged file's new name */
    int64_t rows;        /* that were saved */
};

/* Replaces a damaged database by a new one, with every row that can still be read. The damaged
 * file is renamed, and never changed. A store that has it open must not write meanwhile, and
 * must only be closed or reopened after this.
 * Returns 0, or -1 with the file in its place; err must not be NULL. */
int sx_salvage(const char *path, struct sx_salvage *result, struct sx_error *err);

#endif
