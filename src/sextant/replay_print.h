#ifndef SEXTANT_SEXTANT_REPLAY_PRINT_H
#define SEXTANT_SEXTANT_REPLAY_PRINT_H

#include <stdio.h>

#include "replay/summary.h"

/* The forms in which `sextant replay` reports. */

/* A row for each job, from its first attempt. */
void sx_replay_print_predictions(const struct sx_job_log *log,
                                 const struct sx_replay_answer *answers, FILE *out);

void sx_replay_print_json(const struct sx_replay_summary *summary, FILE *out);

#endif
