#ifndef SEXTANT_ENGINE_EXPLANATION_H
#define SEXTANT_ENGINE_EXPLANATION_H

#include "engine/engine.h"

/* Why a job is planned, waiting or left alone, as `sextant explain` shows it. */

/* Adds to the object all but the job's kind and the evidence. For those it fills job's id, uid, key
 * and name, and sets its submit to the time up to which runs count. The name lasts until the next
 * cycle. Returns 0, or -1 (ENOENT) unless the job is the asker's, or that is an admin. Only its own
 * user sees its inputs. */
int sx_engine_explain(struct sx_engine *engine, int64_t id, int64_t asker, bool admin,
                      struct sx_run *job, json_object *object, struct sx_error *err);

/* For the files of this folder. */

/* Keeps what the cycle has decided for each pending job, as it may be asked after the job ends. */
void sx_verdicts_update(struct sx_engine *engine, const struct sx_placements *placements);

#endif
