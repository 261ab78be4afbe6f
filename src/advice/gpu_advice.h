#ifndef SEXTANT_ADVICE_GPU_ADVICE_H
#define SEXTANT_ADVICE_GPU_ADVICE_H

#include "advice/ranking.h"

/* What a job is told of its GPUs: how well it uses them, and which model would do. Like the
 * ranking, it allocates nothing but for JSON. doc/gpus.md has the rules. */

enum {
    SX_MAX_GPU_ADVICE = 240
};

/* Whether a job whose GPU memory has been measured must be kept from a type, because it has not
 * completed there, and the GPUs are too small or of unknown size. */
bool sx_gpu_advice_rules_out(const struct sx_ranking *ranking,
                             const struct sx_candidate *candidate);

/* Writes clauses for sbatch, joined by semicolons. False if there is nothing to say. */
bool sx_gpu_advice_message(const struct sx_ranking *ranking, char text[SX_MAX_GPU_ADVICE]);

/* Sets "gpu" in the answer of `sextant advise --json`. */
void sx_gpu_advice_write_json(const struct sx_ranking *ranking, json_object *object);

#endif
