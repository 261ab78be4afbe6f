#include "balance/policy.h"

#include <math.h>

static void give(struct sx_batch *batch, int item)
{
    if (item >= 0)
        batch->items[batch->count++] = item;
}

/* If the next item would not end within the time limit, the largest that would is taken. */
static int or_smaller(const struct sx_policy_input *input, int item)
{
    return input->queue->sizes[item] <= input->max_size
               ? item
               : sx_pending_set_at_most(&input->queue->pending, input->max_size);
}

void sx_policy_rbpa(const struct sx_policy_input *input, struct sx_batch *batch)
{
    give(batch, or_smaller(input, input->queue->cursor));
}

static int next_of(const struct sx_policy_input *input, int owner)
{
    const struct sx_work_queue *queue = input->queue;

    for (int item = queue->workers[owner].cursor; item < queue->count; item += queue->opts.workers)
        if (queue->items[item].state == SX_ITEM_FREE && queue->sizes[item] <= input->max_size)
            return item;
    return -1;
}

/* Item i is worker i mod n's. Only if that worker is gone or never came does another take it. */
void sx_policy_static(const struct sx_policy_input *input, struct sx_batch *batch)
{
    const struct sx_work_queue *queue = input->queue;
    bool late = input->now - queue->began > SX_JOIN_TIMEOUT_S;

    give(batch, next_of(input, input->worker));
    for (int w = 0; w < queue->opts.workers && batch->count == 0; w++)
        if (queue->workers[w].state == SX_WORKER_GONE ||
            (queue->workers[w].state == SX_WORKER_EXPECTED && late))
            give(batch, next_of(input, w));
}

/* The expected time is that in which the workers, at their measured rates, would consume the input
 * that is left. A worker that has not been measured counts as an average one. */
static double expected_time(const struct sx_work_queue *queue, double now)
{
    double left = queue->free_cost.by_curve[0], rates = 0;
    int measured = 0;

    for (int w = 0; w < queue->opts.workers; w++) {
        const struct sx_worker *worker = &queue->workers[w];
        double rate = worker->busy > 0 ? worker->size / worker->busy : 0;

        if (worker->state != SX_WORKER_PRESENT)
            continue;
        left += fmax(worker->held_cost.by_curve[0] - rate * (now - worker->since), 0);
        rates += rate;
        measured += rate > 0;
    }
    return left * measured / (rates * queue->present);
}

void sx_policy_feedback(const struct sx_policy_input *input, struct sx_batch *batch)
{
    const struct sx_work_queue *queue = input->queue;
    const struct sx_worker *worker = &queue->workers[input->worker];

    if (!(worker->busy > 0 && worker->size > 0)) {
        sx_policy_rbpa(input, batch);
        return;
    }

    double amount =
        fmin(worker->size / worker->busy * expected_time(queue, input->now), input->max_size);
    int below = sx_pending_set_at_most(&queue->pending, amount),
        above = sx_pending_set_above(&queue->pending, amount);
    bool upward = above >= 0 && queue->sizes[above] <= input->max_size &&
                  (below < 0 || queue->sizes[above] - amount < amount - queue->sizes[below]);

    give(batch, upward ? above : below);
}
