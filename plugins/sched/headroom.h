#ifndef SEXTANT_SCHED_HEADROOM_H
#define SEXTANT_SCHED_HEADROOM_H

#include "plugins/common/compat.h"

/* How many more jobs like this pending one the limits of its QOS and its associations let run now;
 * INT_MAX if there is no limit. It takes the least of them all, though a QOS may override an
 * association, so it can be too low. Takes the association manager's locks. */
int sx_headroom_of(job_record_t *job);

#endif
