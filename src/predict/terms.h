#ifndef SEXTANT_TERMS_H
#define SEXTANT_TERMS_H

#include "predict/sample.h"

/* The terms of one kind's regression, and what a sample gives each. */

enum {
    SX_LEVEL,
    SX_SLOPE,
    SX_BEND,
    SX_KNEE, /* a small move of it */
    SX_SENSITIVITY,
    SX_FIRST_TYPE, /* then the other types, and the runs */
    SX_MAX_TYPES = 24,
    SX_MAX_RUNS = 12,
    SX_MAX_TERMS = SX_FIRST_TYPE + SX_MAX_TYPES + SX_MAX_RUNS,
    SX_ROW_TERMS = SX_FIRST_TYPE + 2,
};

struct sx_terms {
    bool sized;
    double centre, low, high, knee; /* log sizes */
    double at_centre, share_at_centre;
    int type_count, run_count, count;
    int types[SX_MAX_TYPES];
    double expected[SX_MAX_TYPES]; /* their pooled effects */
    uint32_t runs[SX_MAX_RUNS];
};

/* A sample's terms that are not zero. */
struct sx_row {
    int term[SX_ROW_TERMS], count;
    double x[SX_ROW_TERMS], y;
    int index; /* -1 for a plain job */
};

/* Gives terms to the newest types and runs, and returns the first sample that they cover. */
int sx_terms_choose(struct sx_terms *terms, const struct sx_sample *samples, int count,
                    const struct sx_setting *setting, double knee);

/* The term, or -1. */
int sx_terms_of_type(const struct sx_terms *terms, int type);
int sx_terms_of_run(const struct sx_terms *terms, uint32_t run);

/* expected is the pooled effect of the sample's type, should that have no term. */
struct sx_row sx_terms_row(const struct sx_terms *terms, const struct sx_sample *sample,
                           double expected);

#endif
