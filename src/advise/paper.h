#ifndef SEXTANT_ADVISE_PAPER_H
#define SEXTANT_ADVISE_PAPER_H

#include "advise/terrain.h"

/* RP-CH and CherryPick, which see only the workload's own runs. Sets choice->next; there must be an
 * untried candidate. Returns 0, or -1 (ENOMEM, EDOM). */
int sx_paper_choose(const struct sx_terrain *terrain, struct sx_choice *choice,
                    struct sx_error *err);

#endif
