#ifndef SEXTANT_PREDICT_DESIGN_H
#define SEXTANT_PREDICT_DESIGN_H

#include "predict/sample.h"

/* The terms of one kind's regression, and what a sample gives each. */

enum {
    SX_DESIGN_INTERCEPT,
    SX_DESIGN_SLOPE,
    SX_DESIGN_CURVATURE,
    SX_DESIGN_KNOT, /* a small move of it */
    SX_DESIGN_SENSITIVITY,
    SX_DESIGN_FIRST_TYPE, /* then the other types, and the runs */
    SX_DESIGN_MAX_TYPES = 24,
    SX_DESIGN_MAX_ARRAYS = 12,
    SX_DESIGN_MAX_COLUMNS = SX_DESIGN_FIRST_TYPE + SX_DESIGN_MAX_TYPES + SX_DESIGN_MAX_ARRAYS,
    SX_DESIGN_MAX_NONZERO = SX_DESIGN_FIRST_TYPE + 2,
};

struct sx_design {
    bool sized;
    double centre, min_log_size, max_log_size, knot; /* log sizes */
    double basis_at_centre, slope_at_centre;
    int type_count, array_count, columns;
    int types[SX_DESIGN_MAX_TYPES];
    double pooled[SX_DESIGN_MAX_TYPES]; /* their pooled effects */
    uint32_t arrays[SX_DESIGN_MAX_ARRAYS];
};

/* A sample's terms that are not zero. */
struct sx_design_row {
    int column[SX_DESIGN_MAX_NONZERO], count;
    double x[SX_DESIGN_MAX_NONZERO], y;
    int index; /* -1 for a plain job */
};

/* Gives terms to the newest types and runs, and returns the first sample that they cover. */
int sx_design_init(struct sx_design *design, const struct sx_sample *samples, int count,
                   const struct sx_fit_prior *prior, double knot);

/* The term, or -1. */
int sx_design_type_column(const struct sx_design *design, int type);
int sx_design_array_column(const struct sx_design *design, uint32_t array_id);

/* expected is the pooled effect of the sample's type, should that have no term. */
struct sx_design_row sx_design_encode(const struct sx_design *design,
                                      const struct sx_sample *sample, double pooled);

#endif
