#ifndef SEXTANT_ENGINE_MEMORY_MODEL_H
#define SEXTANT_ENGINE_MEMORY_MODEL_H

#include "advice/evidence.h"
#include "predict/model.h"
#include "predict/type_effects.h"

/* The regression of peak memory. A run's peak comes late and in parts, from the sampler and from
 * accounting. So a kind's samples are replaced by its stored runs whenever it is asked about. The
 * latest kinds stay, as they tell of the node types. Starts zeroed. */
struct sx_memory_model {
    struct sx_model *model;
    struct {
        int64_t uid, kind;
    } kinds[SX_MAX_CONTRIBUTORS]; /* a ring */
    int next;
};

void sx_memory_model_clear(struct sx_memory_model *memory);

/* The runs come latest first. Returns the model, to be asked about this kind; or NULL (ENOMEM). */
struct sx_model *sx_memory_model_load(struct sx_memory_model *memory, struct sx_profile_key key,
                                      const struct sx_past_run *runs, int count);

#endif
