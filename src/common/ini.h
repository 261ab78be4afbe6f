#ifndef SEXTANT_COMMON_INI_H
#define SEXTANT_COMMON_INI_H

#include <stdbool.h>
#include <stdio.h>

struct sx_error;

/* One line of KEY = VALUE. */
struct sx_ini_entry {
    const char *section, *key, *value; /* the value is without its quotes */
    int line;
};

/* Calls take for each setting, and goes on after a fault. take returns 0, or -1 with err filled.
 * Returns 0, or -1 with the first fault and its line in err. */
int sx_ini_read(FILE *file,
                int (*take)(void *context, const struct sx_ini_entry *, struct sx_error *),
                void *context, struct sx_error *err);

/* Whether two names are one: StateDir, state-dir, "State Dir" and state_dir are. */
bool sx_same_name(const char *a, const char *b);

#endif
