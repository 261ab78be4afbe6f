#ifndef SEXTANT_SEXTANTD_SAVINGS_TRACKER_H
#define SEXTANT_SEXTANTD_SAVINGS_TRACKER_H

#include "sextantd/daemon.h"

/* Follows the pipelines in a new snapshot. For those that have ended, records what they gained, or
 * in shadow mode would have. These need the lock. */
void sx_gains_follow(struct sx_daemon *daemon);

/* Notes the pipelines whose tasks the orders hold beside room. */
void sx_gains_note_waits(struct sx_daemon *daemon, const struct sx_placements *orders);

#endif
