#ifndef SEXTANT_INPUTS_FILE_SYSTEM_H
#define SEXTANT_INPUTS_FILE_SYSTEM_H

#include <stdbool.h>
#include <stddef.h>

enum sx_file_type {
    SX_FILE_NONE, /* it is missing, or is a device, a FIFO or the like */
    SX_FILE_REGULAR,
    SX_FILE_FOLDER,
};

/* All that a search knows of the world. Paths are absolute, and links are followed. */
struct sx_file_system {
    enum sx_file_type (*stat)(void *context, const char *path, double *bytes);
    /* Reads up to size bytes of a regular file. Returns how many, or -1. */
    long (*read)(void *context, const char *path, char *bytes, size_t size);
    /* A folder's names, each ended by a NUL, without . and .., for the caller to free. NULL if it
     * cannot be read, or has more than limit. */
    char *(*list)(void *context, const char *path, int limit, size_t *size);
    /* Whether the search has taken too long. May be NULL. */
    bool (*is_late)(void *context);
    void *context;
};

#endif
