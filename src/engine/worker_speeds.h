#ifndef SEXTANT_ENGINE_WORKER_SPEEDS_H
#define SEXTANT_ENGINE_WORKER_SPEEDS_H

#include "job/balance_row.h"
#include "predict/model.h"

/* What the workers of `sextant balance` show of their node types. */

/* Averages workers' effects by their types; a worker with NaN or NULL is left out. Fills in the
 * type and effect of up to count speeds, and returns their number. One type alone gives none. */
int sx_worker_speeds_by_type(const char **types, const double *effects, int count,
                             struct sx_type_speed *speeds);

/* Returns 0, or -1 (ENOMEM). */
int sx_worker_speeds_observe(struct sx_model *model, const struct sx_type_speed *speed);

#endif
