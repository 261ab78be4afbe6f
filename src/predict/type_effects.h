#ifndef SEXTANT_PREDICT_TYPE_EFFECTS_H
#define SEXTANT_PREDICT_TYPE_EFFECTS_H

#include "predict/kind_history.h"

/* Works out the node types' effects from the kinds that have run on more than one. The most
 * recently active of those are its witnesses. No one user can outvote the others. */

enum {
    SX_MAX_CONTRIBUTORS = 512
};

struct sx_contributor {
    struct sx_kind_history *history;
    int64_t uid;
    long last_change; /* the pool's calls, when it last ran */
    long version;     /* the track's learned, when the evidence was taken */
    struct sx_effect_estimate *estimates;
    int estimate_count;
};

/* Starts zeroed, but for the priors. */
struct sx_type_effects {
    const struct sx_hyperparams *hyper;
    struct sx_normal *types;      /* by type: the effect on a kind that has not been there */
    struct sx_normal *user_types; /* by type: the same with one user's hearsay */
    double *at_epoch;             /* by type: the effect's mean when the epoch began */
    int type_count;
    long epoch; /* rises when the beliefs have moved */
    struct sx_contributor contributors[SX_MAX_CONTRIBUTORS];
    int contributor_count;
    long changes;
    long pending; /* calls since the votes were counted; what cannot wait counts as many */
    struct sx_user_prior *user_priors;
};

void sx_type_effects_clear(struct sx_type_effects *effects);

/* Makes room for types up to this one. Returns 0, or -1 (ENOMEM). */
int sx_type_effects_reserve(struct sx_type_effects *effects, int type);

/* The kind's samples have changed; or it is about to be removed. */
void sx_type_effects_kind_changed(struct sx_type_effects *effects, struct sx_kind_history *history);
void sx_type_effects_remove_kind(struct sx_type_effects *effects, struct sx_kind_history *history);

/* Brings the beliefs up to date. */
void sx_type_effects_update(struct sx_type_effects *effects, struct sx_kind_histories *histories);

/* Whether any kind has run on this type and on another. */
bool sx_type_effects_has_data(const struct sx_type_effects *effects, int type);

/* See sx_model_set_user_prior(). */
int sx_type_effects_set_user_prior(struct sx_type_effects *effects, int64_t uid, int type,
                                   double effect);

/* For this user's fits. It lasts until the pool's next call. */
struct sx_fit_prior sx_type_effects_prior(struct sx_type_effects *effects, int64_t uid);

#endif
