#ifndef SEXTANT_JOB_GAIN_H
#define SEXTANT_JOB_GAIN_H

#include <stdbool.h>
#include <stdint.h>

/* What a pipeline that has ended gained over stock Slurm. Both times are NaN if that is unknown. */
struct sx_gain {
    int64_t pipeline;
    bool shadow;    /* Sextant did not act, so this is what it would have gained */
    double saved_s; /* negative for a loss */
    double stock_s; /* its makespan under stock Slurm */
    double seen;    /* when the comparison begins */
};

#endif
