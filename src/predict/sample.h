#ifndef SEXTANT_PREDICT_SAMPLE_H
#define SEXTANT_PREDICT_SAMPLE_H

#include <stdbool.h>
#include <stdint.h>

/* No node is this many times as quick as another of its type, so a run that is did less work. */
#define SX_NOOP_FACTOR 8.0

/* One measurement of one kind of job. */
struct sx_sample {
    int64_t exact_hash;
    uint32_t array_id; /* the id of its array, or 0 for a plain job */
    int index;         /* in that array */
    int type;          /* of its node */
    float log_size;    /* of its input, or NaN */
    float log_value;   /* with its own node's effect taken out */
    uint32_t end_time; /* in seconds */
};

/* What is believed of a logarithm: a normal distribution. */
struct sx_normal {
    double mean, variance;
};

/* What is assumed of a quantity before any sample. Doubts and differences are standard deviations
 * of logarithms. */
struct sx_hyperparams {
    double slope_mean, slope_sd; /* of the value against the input's size */
    double type_sd;              /* between node types */
    double interaction_sd;       /* of one kind's effect of a type, around all kinds' */
    double instant_s;     /* seconds under which a run may have left at once; 0 if it is no time */
    double clock_error_s; /* seconds */
};

/* What a fit takes as given. */
struct sx_fit_prior {
    const struct sx_hyperparams *hyper;
    const struct sx_normal *types; /* by type: its effect on a kind that has not been there */
    int type_count;
    bool types_fixed; /* those effects are the kind's own, and are not to be fitted */
    bool name_only;   /* see struct sx_kind_history */
    bool sized;       /* every sample has a size, and it counts */
};

#endif
