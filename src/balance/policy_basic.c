#include "balance/policy.h"

#include <math.h>

static void give(struct sx_batch *batch, int item)
{
    if (item >= 0)
        batch->items[batch->count++] = item;
}

/* Out of turn, the largest item that fits stands in for one that does not. */
static int or_smaller(const struct sx_policy_input *question, int item)
{
    return question->share->sizes[item] <= question->most
               ? item
               : sx_pending_set_at_most(&question->share->pile, question->most);
}

void sx_policy_rbpa(const struct sx_policy_input *question, struct sx_batch *batch)
{
    give(batch, or_smaller(question, question->share->cursor));
}

static int next_of(const struct sx_policy_input *question, int owner)
{
    const struct sx_work_queue *share = question->share;

    for (int item = share->workers[owner].cursor; item < share->count; item += share->pact.workers)
        if (share->items[item].state == SX_ITEM_FREE && share->sizes[item] <= question->most)
            return item;
    return -1;
}

/* Item i is worker i mod n's. Only if that worker is gone or never came does another take it. */
void sx_policy_static(const struct sx_policy_input *question, struct sx_batch *batch)
{
    const struct sx_work_queue *share = question->share;
    bool late = question->now - share->began > SX_JOIN_TIMEOUT_S;

    give(batch, next_of(question, question->worker));
    for (int w = 0; w < share->pact.workers && batch->count == 0; w++)
        if (share->workers[w].presence == SX_WORKER_GONE ||
            (share->workers[w].presence == SX_WORKER_EXPECTED && late))
            give(batch, next_of(question, w));
}

/* The expected time is that in which the workers, at their measured rates, would consume the input
 * that is left. A worker that has not been measured counts as an average one. */
static double expected_time(const struct sx_work_queue *share, double now)
{
    double left = share->free_cost.by_shape[0], rates = 0;
    int measured = 0;

    for (int w = 0; w < share->pact.workers; w++) {
        const struct sx_worker *worker = &share->workers[w];
        double rate = worker->busy > 0 ? worker->size / worker->busy : 0;

        if (worker->presence != SX_WORKER_PRESENT)
            continue;
        left += fmax(worker->held_cost.by_shape[0] - rate * (now - worker->since), 0);
        rates += rate;
        measured += rate > 0;
    }
    return left * measured / (rates * share->present);
}

void sx_policy_feedback(const struct sx_policy_input *question, struct sx_batch *batch)
{
    const struct sx_work_queue *share = question->share;
    const struct sx_worker *worker = &share->workers[question->worker];

    if (!(worker->busy > 0 && worker->size > 0)) {
        sx_policy_rbpa(question, batch);
        return;
    }

    double amount =
        fmin(worker->size / worker->busy * expected_time(share, question->now), question->most);
    int below = sx_pending_set_at_most(&share->pile, amount),
        above = sx_pending_set_above(&share->pile, amount);
    bool upward = above >= 0 && share->sizes[above] <= question->most &&
                  (below < 0 || share->sizes[above] - amount < amount - share->sizes[below]);

    give(batch, upward ? above : below);
}
