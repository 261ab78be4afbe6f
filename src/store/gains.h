#ifndef SEXTANT_STORE_GAINS_H
#define SEXTANT_STORE_GAINS_H

#include "store/store.h"

/* The table of what each pipeline gained. */

int sx_store_add_gain(struct sx_store *store, const struct sx_gain *gain, struct sx_error *err);

struct sx_store_gain_totals {
    bool shadow;
    int pipelines, unknown;  /* whose gain is known, and the others */
    int losses;              /* that took over 5% and a second longer than under stock Slurm */
    double saved_s, stock_s; /* NaN if none is known */
};

int sx_store_sum_gains(struct sx_store *store, bool shadow, struct sx_store_gain_totals *totals,
                       struct sx_error *err);

#endif
