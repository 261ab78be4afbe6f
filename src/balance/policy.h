#ifndef SEXTANT_BALANCE_POLICY_H
#define SEXTANT_BALANCE_POLICY_H

#include "balance/work_queue.h"

/* What the auto policy forecasts for a worker. Times are seconds from now. */
struct sx_policy_worker {
    double free, slowness, deadline;
};

/* A worker asks for work, and some free item is no larger than max_size. */
struct sx_policy_input {
    const struct sx_work_queue *queue;
    int worker;
    double max_size; /* the largest size that it can finish in its time */
    double now;
};

/* These add free items to an empty batch, or leave it empty to have the worker wait. */
void sx_policy_auto(const struct sx_policy_input *input, struct sx_batch *batch);
void sx_policy_feedback(const struct sx_policy_input *input, struct sx_batch *batch);
void sx_policy_rbpa(const struct sx_policy_input *input, struct sx_batch *batch);
void sx_policy_static(const struct sx_policy_input *input, struct sx_batch *batch);

enum {
    SX_MAX_PACKED_WORKERS = 32,
    SX_MAX_PACKED_ITEMS = 96
};

/* Packs items, whose costs fall, so that the last worker ends early. With whole, they are all that
 * is left, and the packing is refined. Returns the first of worker 0's items, or -1. */
int sx_policy_pack(const struct sx_policy_worker *workers, int worker_count, const double *costs,
                   int count, bool whole);

#endif
