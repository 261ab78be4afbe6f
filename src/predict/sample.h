#ifndef SEXTANT_SAMPLE_H
#define SEXTANT_SAMPLE_H

#include <stdbool.h>
#include <stdint.h>

/* One measurement of one kind of job. */
struct sx_sample {
    int64_t variant;
    uint32_t run;    /* the id of its array, or 0 for a plain job */
    int index;       /* in that array */
    int type;        /* of its node */
    float log_size;  /* of its input, or NaN */
    float log_value; /* with its own node's effect taken out */
};

/* What is believed of a logarithm: a normal distribution. */
struct sx_belief {
    double mean, variance;
};

/* What is assumed of a quantity before any sample. All but slope are standard deviations of
 * logarithms. */
struct sx_priors {
    double slope, slope_doubt; /* of the value against the input's size */
    double type;               /* between node types */
    double liking;             /* of one kind's effect of a type, around all kinds' */
};

/* What a fit takes as given. */
struct sx_setting {
    const struct sx_priors *priors;
    const struct sx_belief *types; /* by type: its effect on a kind that has not been there */
    bool sized;                    /* every sample has a size, and it counts */
};

#endif
