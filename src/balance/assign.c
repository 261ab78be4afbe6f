#include <math.h>

#include "balance/policy.h"
#include "common/array.h"

#define LEAST_MARGIN 0.1 /* on an item's time, as a log, when it must fit a time limit */
#define HISTORY_MARGIN 4 /* the same as a factor, while only an earlier run has been measured */
#define TOO_FAR 1000     /* times the largest size measured: start-up may be all that was timed */
#define LAST_SECONDS 3.0 /* a worker with less time than this no longer waits */

static void (*const policies[SX_POLICIES])(const struct sx_policy_input *, struct sx_batch *) = {
    sx_policy_auto, sx_policy_feedback, sx_policy_rbpa, sx_policy_static};

/* The largest size that the worker can finish in its time. What cannot be judged yet is found out
 * with the smallest item. */
static double size_that_fits(const struct sx_work_queue *share, const struct sx_worker *worker,
                             double now)
{
    const struct sx_speed_model *gauge = &share->gauge;
    struct sx_speed_estimate reading = sx_speed_model_estimate(gauge, &worker->dial);
    double left = worker->deadline - now,
           margin = fmax(hypot(sx_speed_model_noise(gauge), reading.doubt / 2), LEAST_MARGIN),
           most = -1;
    int item = sx_pending_set_above(&share->pile, -1);

    if (isinf(left) || left <= 0)
        return left > 0 ? INFINITY : -1;
    for (int i = 0; i < share->retry_count; i++)
        if (item < 0 || share->sizes[share->retries[i].item] < share->sizes[item])
            item = share->retries[i].item;

    double smallest = item < 0 ? 0 : share->sizes[item];

    if (gauge->measured > 0)
        most = sx_speed_model_size(gauge, left / (reading.pace * exp(margin)));
    else if (share->pact.usual > 0)
        most = left /
               (HISTORY_MARGIN * share->pact.usual * share->mean_size * exp(worker->dial.prior));
    if (gauge->measured == 0 ||
        (smallest > TOO_FAR * share->largest_measured && !sx_speed_model_is_proportional(gauge)))
        return fmax(most, smallest);
    return most;
}

/* An item is tried again by another worker, as the fault may be the node's. */
static int item_to_retry(const struct sx_policy_input *question, bool *fits)
{
    const struct sx_work_queue *share = question->share;

    for (const struct sx_retry *retry = share->retries; retry < share->retries + share->retry_count;
         retry++) {
        if (share->sizes[retry->item] > question->most)
            continue;
        *fits = true;
        if (retry->worker != question->worker || share->present == 1)
            return retry->item;
    }
    return -1;
}

static void choose(struct sx_work_queue *share, const struct sx_policy_input *question,
                   struct sx_batch *batch, bool *fits)
{
    struct sx_worker *worker = &share->workers[question->worker];
    int retry = share->retry_count > 0 ? item_to_retry(question, fits) : -1;

    if (retry >= 0) {
        batch->items[batch->count++] = retry;
    } else if (sx_pending_set_at_most(&share->pile, question->most) >= 0) {
        *fits = true;
        while (share->items[share->cursor].state != SX_ITEM_FREE)
            share->cursor++;
        while (worker->cursor < share->count && share->items[worker->cursor].state != SX_ITEM_FREE)
            worker->cursor += share->pact.workers;
        policies[share->pact.policy](question, batch);
    }
}

/* Whether a worker that has nothing to do should go. The last one to go ends the work. */
static enum sx_work_action verdict_on_idle(const struct sx_work_queue *share,
                                           const struct sx_work_request *turn, bool fits,
                                           bool relief, double now)
{
    bool unheld = share->pile.free + share->retry_count > 0, late = turn->time_left < LAST_SECONDS;
    int busy = 0;

    if (late || (unheld && !fits)) {
        if (share->present > 1 || relief)
            return SX_WORK_LEAVE;
        return !late && share->joined < share->pact.workers &&
                       now - share->began < SX_JOIN_TIMEOUT_S
                   ? SX_WORK_WAIT
                   : SX_WORK_END;
    }
    for (int w = 0; turn->hurried && w < share->pact.workers; w++)
        busy += share->workers[w].held_count > 0;
    /* One idle worker stays, in case a busy one dies. */
    return turn->hurried && !unheld && share->present - busy > 1 ? SX_WORK_LEAVE : SX_WORK_WAIT;
}

static int deal(struct sx_work_queue *share, int number, const struct sx_work_request *turn,
                bool relief, double now, struct sx_work_reply *grant)
{
    struct sx_worker *worker = &share->workers[number];
    struct sx_policy_input question = {share, number, size_that_fits(share, worker, now), now};
    bool fits = false;

    choose(share, &question, &grant->batch, &fits);
    if (grant->batch.count == 0) {
        grant->verdict = verdict_on_idle(share, turn, fits, relief, now);
        /* A wait grows with the run, of which it should be a small share. */
        grant->seconds = share->pact.turn_seconds *
                         fmin(fmax((now - share->began) / 400 / share->pact.turn_seconds, 0.1), 8);
        return 0;
    }
    grant->verdict = SX_WORK_RUN;
    grant->seconds = 2 * share->pact.turn_seconds;
    worker->last_batch = grant->batch.count;
    return sx_work_queue_hold(share, number, &grant->batch, now);
}

int sx_work_queue_assign(struct sx_work_queue *share, int worker,
                         const struct sx_work_request *turn, bool relief, double now,
                         struct sx_work_reply *grant)
{
    if (sx_work_queue_report(share, worker, turn, now) < 0)
        return -1;
    *grant =
        (struct sx_work_reply){turn->leaving ? SX_WORK_LEAVE : SX_WORK_WAIT, .total = share->count,
                               .done = share->done, .failed = share->failed};
    if (turn->running >= 0 && !turn->leaving)
        return 0;
    if (sx_work_queue_finished(share))
        grant->verdict = SX_WORK_END;
    else if (!turn->leaving && deal(share, worker, turn, relief, now, grant) < 0)
        return -1;
    if (grant->verdict == SX_WORK_END || grant->verdict == SX_WORK_LEAVE)
        sx_work_queue_drop(share, worker, false, now);
    if (grant->verdict == SX_WORK_END)
        sx_work_queue_summarise(share, grant);
    return 0;
}
