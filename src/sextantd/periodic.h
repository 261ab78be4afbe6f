#ifndef SEXTANT_SEXTANTD_PERIODIC_H
#define SEXTANT_SEXTANTD_PERIODIC_H

#include "sextantd/daemon.h"

/* A thread's work, until the daemon is stopping: ages out what is old, and replaces a database
 * that has proved damaged. */
void *sx_periodic_run(void *daemon);

#endif
