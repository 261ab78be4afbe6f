#ifndef SEXTANT_POLICY_H
#define SEXTANT_POLICY_H

#include "balance/share.h"

/* A worker as auto expects it to go on. Times are seconds from now. */
struct sx_runner {
    double free, pace, deadline;
};

/* A worker asks for work, and some free item is no larger than most. */
struct sx_question {
    const struct sx_share *share;
    int worker;
    double most; /* the largest size that it can finish in its time */
    double now;
};

/* These add free items to an empty batch, or leave it empty to have the worker wait. */
void sx_policy_auto(const struct sx_question *question, struct sx_batch *batch);
void sx_policy_feedback(const struct sx_question *question, struct sx_batch *batch);
void sx_policy_rbpa(const struct sx_question *question, struct sx_batch *batch);
void sx_policy_static(const struct sx_question *question, struct sx_batch *batch);

enum {
    SX_MOST_PACKED_WORKERS = 32,
    SX_MOST_PACKED_ITEMS = 96
};

/* Packs items, whose costs fall, so that the last worker ends early. With whole, they are all that
 * is left, and the packing is refined. Returns the first of worker 0's items, or -1. */
int sx_policy_pack(const struct sx_runner *workers, int worker_count, const double *costs,
                   int count, bool whole);

#endif
