#ifndef SEXTANT_PIPELINE_SINGLETON_H
#define SEXTANT_PIPELINE_SINGLETON_H

#include "job/snapshot.h"

/* Rewrites each singleton dependency as one on the ends of its user's earlier jobs of that name.
 * The new text is kept in strings. Returns 0, or -1 (ENOMEM). */
int sx_singletons_resolve(struct sx_snapshot *snapshot, struct sx_strtab *strings);

#endif
