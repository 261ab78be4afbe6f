#ifndef SEXTANT_LEARNER_H
#define SEXTANT_LEARNER_H

#include "advise/terrain.h"

/* The auto method. Sets choice->next, unless all were tried, and fills in the prospects.
 * Returns 0, or -1 (ENOMEM, EDOM). */
int sx_learner_choose(const struct sx_terrain *terrain, struct sx_choice *choice,
                      struct sx_prospect *prospects, struct sx_error *err);

#endif
