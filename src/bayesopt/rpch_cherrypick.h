#ifndef SEXTANT_BAYESOPT_RPCH_CHERRYPICK_H
#define SEXTANT_BAYESOPT_RPCH_CHERRYPICK_H

#include "bayesopt/feature_space.h"

/* RP-CH and CherryPick, which see only the workload's own runs. Sets choice->next; there must be an
 * untried candidate. Returns 0, or -1 (ENOMEM, EDOM). */
int sx_rpch_cherrypick_suggest(const struct sx_feature_space *space,
                               struct sx_bo_suggestion *suggestion, struct sx_error *err);

#endif
