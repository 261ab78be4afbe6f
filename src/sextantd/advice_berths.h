#ifndef SEXTANT_ADVICE_BERTHS_H
#define SEXTANT_ADVICE_BERTHS_H

#include "counsel/berth.h"
#include "sextantd/daemon.h"

/* The latest snapshot's nodes as berths, with how long each makes a job wait. Starts zeroed, and
 * outlives the snapshot. Nodes past SX_MOST_BERTHS sorts are left out. */
struct sx_berths {
    struct sx_berth items[SX_MOST_BERTHS];
    int model_types[SX_MOST_BERTHS];
    int count;
    int64_t roster;   /* a hash of the types, which changes when they do */
    int64_t snapshot; /* the number of the one that they are from */
    struct sx_names texts;
};

/* Brings them up to date. Returns 0, or -1 (ENOMEM) with none left. */
int sx_berths_update(struct sx_berths *berths, struct sx_daemon *daemon);
void sx_berths_clear(struct sx_berths *berths);

/* A type's name as struct sx_berth holds it. */
int64_t sx_berths_type_key(const char *type);

#endif
