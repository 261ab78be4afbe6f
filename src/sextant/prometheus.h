#ifndef SEXTANT_SEXTANT_PROMETHEUS_H
#define SEXTANT_SEXTANT_PROMETHEUS_H

#include "common/json.h"

/* Writes the daemon's status, or NULL if it did not answer, in Prometheus's text format. Each
 * number and truth value is a metric, named after its path. What is unknown is left out. */
void sx_prometheus_print(FILE *out, json_object *status);

#endif
