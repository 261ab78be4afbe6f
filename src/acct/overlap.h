#ifndef SEXTANT_ACCT_OVERLAP_H
#define SEXTANT_ACCT_OVERLAP_H

/* What a job's steps add up to where they run side by side. */

struct sx_step_span {
    double start, end; /* NaN if unknown */
    float memory, tasks;
    int job, order; /* the caller's */
};

struct sx_overlap {
    double memory, tasks; /* the most at one time; a step with no times may overlap any */
    double timed_memory;  /* of the steps whose times are known */
};

/* Returns 0, or -1 (ENOMEM). */
int sx_overlap_of(const struct sx_step_span *spans, int count, struct sx_overlap *overlap);

#endif
