#ifndef SEXTANT_SEXTANT_REPLAY_PRINT_H
#define SEXTANT_SEXTANT_REPLAY_PRINT_H

#include <stdio.h>

#include "replay/easy.h"
#include "replay/verdict.h"

/* The forms in which `sextant replay` reports. */

struct sx_replay_report {
    struct sx_replay_summary summary;
    struct sx_replay_gain gain;
    struct sx_verdict verdict;
};

/* For people, in replay_print.c. */
void sx_replay_print_text(const struct sx_replay_report *report, FILE *out);
void sx_replay_print_html(const struct sx_replay_report *report, FILE *out);
void sx_replay_print_easy_text(const struct sx_easy_result *result, FILE *out);

/* For programs, in replay_export.c. */
void sx_replay_print_json(const struct sx_replay_report *report, FILE *out);
void sx_replay_print_easy_json(const struct sx_easy_result *result, FILE *out);

/* CSV, with a row for each job, from its first attempt. */
void sx_replay_print_predictions(const struct sx_job_log *log,
                                 const struct sx_replay_answer *answers, FILE *out);

#endif
