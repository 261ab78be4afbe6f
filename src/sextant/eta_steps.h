#ifndef SEXTANT_SEXTANT_ETA_STEPS_H
#define SEXTANT_SEXTANT_ETA_STEPS_H

#include "common/json.h"

/* If the daemon's answer to eta is about a loop or a workflow's run, adds "steps" to it: its stages
 * and its expected jobs, summed by step. Returns that, or else "stages". */
json_object *sx_eta_steps_add(json_object *answer);

#endif
