#ifndef SEXTANT_BALANCE_POLICY_H
#define SEXTANT_BALANCE_POLICY_H

#include "balance/work_queue.h"

/* A worker as auto expects it to go on. Times are seconds from now. */
struct sx_policy_worker {
    double free, pace, deadline;
};

/* A worker asks for work, and some free item is no larger than most. */
struct sx_policy_input {
    const struct sx_work_queue *share;
    int worker;
    double most; /* the largest size that it can finish in its time */
    double now;
};

/* These add free items to an empty batch, or leave it empty to have the worker wait. */
void sx_policy_auto(const struct sx_policy_input *question, struct sx_batch *batch);
void sx_policy_feedback(const struct sx_policy_input *question, struct sx_batch *batch);
void sx_policy_rbpa(const struct sx_policy_input *question, struct sx_batch *batch);
void sx_policy_static(const struct sx_policy_input *question, struct sx_batch *batch);

enum {
    SX_MAX_PACKED_WORKERS = 32,
    SX_MAX_PACKED_ITEMS = 96
};

/* Packs items, whose costs fall, so that the last worker ends early. With whole, they are all that
 * is left, and the packing is refined. Returns the first of worker 0's items, or -1. */
int sx_policy_pack(const struct sx_policy_worker *workers, int worker_count, const double *costs,
                   int count, bool whole);

#endif
