#ifndef SEXTANT_ADVICE_DOSSIER_H
#define SEXTANT_ADVICE_DOSSIER_H

#include "counsel/dossier.h"
#include "sextantd/advice_berths.h"

/* Works out the dossier of a key from its latest runs and the planner's model, for an input of the
 * given size, or with NaN for one like the latest. It is empty if the history has no runs.
 * Returns 0 or -1. The caller frees the showings in either case. */
int sx_dossier_compile(struct sx_dossier *dossier, struct sx_dossier_key key, double size,
                       struct sx_daemon *daemon, const struct sx_berths *berths,
                       struct sx_error *err);

#endif
