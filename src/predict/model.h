#ifndef SEXTANT_PREDICT_MODEL_H
#define SEXTANT_PREDICT_MODEL_H

#include <stdbool.h>
#include <stdint.h>

#include "predict/fit.h"

/* How long each kind of job takes on each type of node. Not thread-safe: even a question may
 * refit. doc/learning.md describes the method. */
struct sx_model;

/* A task, as far as the model cares. */
struct sx_features {
    int64_t uid;                         /* no user's jobs are taken for another's */
    int64_t kind, name_hash, exact_hash; /* see struct sx_kind */
    int64_t array_id;                    /* its array's id, or 0 */
    int index;
    double input_bytes; /* of its input in bytes, or NaN */
};

struct sx_observation {
    struct sx_features features;
    int type;
    const char *node; /* or NULL */
    double value;
    bool censored;      /* it was cut short, so the true value is higher */
    double end_time;    /* it ended, in seconds */
    double node_effect; /* NaN to have it worked out; or as it was when this was first learned */
    double imputed;     /* the value that it was taken for, or 0 if it said nothing */
};

/* What to assume of a kind that has no history. */
struct sx_fallback {
    double value, log_sd;
    double input_bytes; /* the input size that goes with the value, or NaN */
};

struct sx_estimate {
    struct sx_predictive log;
    int samples;         /* behind it; with 0 it is the fallback */
    bool enough_samples; /* it rests on more than the first few tasks of this very run */
    bool same_work;      /* it rests on runs of the same work, and not only on similar ones */
};

/* The caller owns the result. NULL means ENOMEM. */
struct sx_model *sx_model_create(void);

/* The same for times that were not taken by Slurm's clock, so that short runs count too. */
struct sx_model *sx_model_create_for_exact_times(void);

/* The same for peak memory, which depends less on the type and the input. Its lessons name no
 * node. */
struct sx_model *sx_model_create_for_memory(void);
void sx_model_destroy(struct sx_model *model);

/* The number of a node type, which is added if new. -1 means ENOMEM. */
int sx_model_type(struct sx_model *model, const char *name);

/* Lessons count in the order in which they ended, however they come. Fills in node_effect and
 * counted. Learning it again with those, and not at_least, has the same effect and takes no fit.
 * Returns 0, or -1 (ENOMEM). */
int sx_model_observe(struct sx_model *model, struct sx_observation *observation);

/* Keeps only so many of a kind's latest samples. */
void sx_model_forget(struct sx_model *model, int64_t uid, int64_t kind, int keep);

/* What a user's own process measured of a type: the log of its slowdown against an average type.
 * It counts for that user alone, until runs compare the type. Returns 0, or -1 (ENOMEM). */
int sx_model_set_user_prior(struct sx_model *model, int64_t uid, int type, double log_slowdown);

/* Whether a node can be blamed for tasks of this array that took factor times the usual seconds.
 * Not if the others did nothing. */
bool sx_model_can_compare_nodes(struct sx_model *model, const struct sx_features *array,
                                double usual_s, double factor);

/* A task that was learned with one effect of its node turns out to have had another. */
void sx_model_reassign_node_effect(struct sx_model *model, const struct sx_features *features,
                                   const char *node, double old_effect, double effect, double now);

struct sx_estimate sx_model_estimate(struct sx_model *model, const struct sx_features *features,
                                     int type, const struct sx_fallback *fallback);

/* The value that a run stays under with this probability, which is strictly between 0 and 1.
 * NaN if there was neither history nor a fallback. */
double sx_estimate_quantile(const struct sx_estimate *estimate, double probability);

/* How much longer than on an average type jobs take on this one; NaN if nothing compares it. */
double sx_model_type_slowdown(struct sx_model *model, int type);

/* How much longer than on its type jobs take on this node. */
double sx_model_node_slowdown(const struct sx_model *model, const char *node, double now);

/* How many fits it has made, which is where its time goes. */
long sx_model_fit_count(const struct sx_model *model);

#endif
