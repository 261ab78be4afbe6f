#ifndef SEXTANT_PLUGINS_COMMON_OUTBOX_H
#define SEXTANT_PLUGINS_COMMON_OUTBOX_H

#include "common/json.h"

/* A plugin's queue of reports to the daemon. Its own thread delivers them in order, and keeps
 * them until the daemon has stored them. */

/* Takes over the report, and never waits. When the queue is full, the report is dropped. */
void sx_outbox_post(const char *owner, json_object *report);

/* Makes one last, short attempt to deliver, and stops the thread. */
void sx_outbox_close(void);

#endif
