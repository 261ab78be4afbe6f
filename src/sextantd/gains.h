#ifndef SEXTANT_GAINS_H
#define SEXTANT_GAINS_H

#include "sextantd/daemon.h"

/* Estimates what the pipelines in a new snapshot gain, or would, and records it for those that have
 * ended. Needs the lock. */
void sx_gains_follow(struct sx_daemon *daemon);

#endif
