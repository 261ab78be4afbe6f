#ifndef SEXTANT_PREDICT_CONTRAST_H
#define SEXTANT_PREDICT_CONTRAST_H

#include "predict/fit.h"
#include "predict/design.h"

/* The effects of the node types on a kind with several variants. One variant may be far more work
 * than another, and users send it to other nodes for that very reason. So each variant has a level
 * of its own, and types are compared within it. Each job of an opaque kind counts as one. */
struct sx_contrast {
    struct sx_effect_estimate estimates[SX_DESIGN_MAX_TYPES]; /* of the types that were compared */
    int estimate_count;
    /* Of the kind's types, with the prior. A variance is that against the kind's usual types. */
    struct sx_effect_estimate effects[SX_DESIGN_MAX_TYPES];
    int type_count;
};

/* The samples are oldest first, and at least one. Returns 0, or -1 (ENOMEM). */
int sx_contrast_fit(struct sx_contrast *contrast, const struct sx_sample *samples, int count,
                    const struct sx_fit_prior *prior);

#endif
