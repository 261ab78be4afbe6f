#ifndef SEXTANT_NAMES_H
#define SEXTANT_NAMES_H

#include <stdbool.h>

/* Numbers distinct strings from 0, in order of first appearance. Starts zeroed. */
struct sx_names {
    struct sx_name *table;
    char **text; /* by number; the strings never move */
    int count;
    bool any_case; /* set it before the first name; each then keeps its first spelling */
};

/* The number of name, which is copied if new. -1 means ENOMEM. */
int sx_names_add(struct sx_names *names, const char *name);

/* The number of name, or -1. */
int sx_names_find(const struct sx_names *names, const char *name);

/* Frees the contents and leaves names empty. */
void sx_names_clear(struct sx_names *names);

#endif
