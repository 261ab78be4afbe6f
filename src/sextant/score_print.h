#ifndef SEXTANT_SEXTANT_SCORE_PRINT_H
#define SEXTANT_SEXTANT_SCORE_PRINT_H

#include "render/json_writer.h"
#include "score/score.h"

/* How `sextant score` prints. */

/* The fields class, score, coverage and criteria. */
void sx_score_write_json(struct sx_json_writer *writer, const struct sx_ahp_model *model,
                         const struct sx_score *score);

void sx_score_write_job_json(struct sx_json_writer *writer, const struct sx_scorer *scorer,
                             int job);

/* Where one job's points went, and how to win them back. */
void sx_score_print_detail(const struct sx_scorer *scorer, int job);

/* A line for each of the count jobs that are not comparison_only. */
void sx_score_print_table(const struct sx_scorer *scorer, int count);

#endif
