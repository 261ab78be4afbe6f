#ifndef SEXTANT_SEXTANTD_ADVICE_PROFILE_H
#define SEXTANT_SEXTANTD_ADVICE_PROFILE_H

#include "advice/kind_profile.h"
#include "sextantd/advice_groups.h"

/* Works out the dossier of a key from its latest runs and the planner's model, for an input of the
 * given size, or with NaN for one like the latest. It is empty if the history has no runs.
 * Returns 0 or -1. The caller frees the showings in either case. */
int sx_kind_profile_build(struct sx_kind_profile *profile, struct sx_profile_key key, double size,
                          struct sx_daemon *daemon, const struct sx_node_groups *groups,
                          struct sx_error *err);

#endif
