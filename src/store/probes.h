#ifndef SEXTANT_STORE_PROBES_H
#define SEXTANT_STORE_PROBES_H

#include "store/store.h"

/* The table of each node's latest probe. Failures return -1, and fill err. */
struct sx_probe_row {
    const char *node;
    const char *probe; /* as JSON */
    int subtype;
};

int sx_store_put_probe(struct sx_store *store, const struct sx_probe_row *row,
                       struct sx_error *err);

/* Calls visit with each struct sx_probe_row, until that returns -1. */
int sx_store_each_probe(struct sx_store *store, int (*visit)(void *row, void *context),
                        void *context, struct sx_error *err);

#endif
