#ifndef SEXTANT_SHAPES_H
#define SEXTANT_SHAPES_H

#include "advise/terrain.h"

/* How log run time varies over the spots, up to a constant: for each peer, and in common. */

/* Starts zeroed. */
struct sx_shapes {
    double *common; /* by spot */
    double *peers;  /* by peer, and then by spot */
    double trust;   /* 0 with no peers, and near 1 with many runs of many */
};

/* Returns 0, or -1 (ENOMEM, EDOM). */
int sx_shapes_learn(struct sx_shapes *shapes, const struct sx_terrain *terrain,
                    struct sx_error *err);
void sx_shapes_clear(struct sx_shapes *shapes);

/* How workloads differ from the common shape: the covariance of two spots' log times. */
double sx_shapes_kernel(const struct sx_spot *a, const struct sx_spot *b);

/* What a sighting says of the log time, and how noisy that is. False if it says nothing: a failure
 * that came early. */
bool sx_shapes_reading(const struct sx_career *career, int sighting, double deadline,
                       double *log_time, double *variance);

#endif
