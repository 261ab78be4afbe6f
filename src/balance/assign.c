#include <math.h>

#include "balance/policy.h"
#include "common/array.h"

#define MIN_MARGIN 0.1   /* on an item's time, as a log, when it must fit a time limit */
#define HISTORY_MARGIN 4 /* the same as a factor, while only an earlier run has been measured */
#define MAX_EXTRAPOLATION                                                                          \
    1000 /* times the largest size measured: start-up may be all that was timed */
#define MIN_TIME_LEFT_S 3.0 /* a worker with less time than this no longer waits */

static void (*const policies[SX_POLICIES])(const struct sx_policy_input *, struct sx_batch *) = {
    sx_policy_auto, sx_policy_feedback, sx_policy_rbpa, sx_policy_static};

/* The largest size that the worker can finish in its time. What cannot be judged yet is found out
 * with the smallest item. */
static double size_that_fits(const struct sx_work_queue *queue, const struct sx_worker *worker,
                             double now)
{
    const struct sx_speed_model *speed_model = &queue->speed_model;
    struct sx_speed_estimate estimate = sx_speed_model_estimate(speed_model, &worker->filter);
    double left = worker->deadline - now,
           margin = fmax(hypot(sx_speed_model_noise(speed_model), estimate.log_sd / 2), MIN_MARGIN),
           max_size = -1;
    int item = sx_pending_set_above(&queue->pending, -1);

    if (isinf(left) || left <= 0)
        return left > 0 ? INFINITY : -1;
    for (int i = 0; i < queue->retry_count; i++)
        if (item < 0 || queue->sizes[queue->retries[i].item] < queue->sizes[item])
            item = queue->retries[i].item;

    double smallest = item < 0 ? 0 : queue->sizes[item];

    if (speed_model->measured > 0)
        max_size = sx_speed_model_size(speed_model, left / (estimate.slowness * exp(margin)));
    else if (queue->opts.usual_s_per_size > 0)
        max_size = left / (HISTORY_MARGIN * queue->opts.usual_s_per_size * queue->mean_size *
                           exp(worker->filter.prior));
    if (speed_model->measured == 0 || (smallest > MAX_EXTRAPOLATION * queue->largest_measured &&
                                       !sx_speed_model_is_proportional(speed_model)))
        return fmax(max_size, smallest);
    return max_size;
}

/* An item is tried again by another worker, as the fault may be the node's. */
static int item_to_retry(const struct sx_policy_input *input, bool *fits)
{
    const struct sx_work_queue *queue = input->queue;

    for (const struct sx_retry *retry = queue->retries; retry < queue->retries + queue->retry_count;
         retry++) {
        if (queue->sizes[retry->item] > input->max_size)
            continue;
        *fits = true;
        if (retry->worker != input->worker || queue->present == 1)
            return retry->item;
    }
    return -1;
}

static void choose(struct sx_work_queue *queue, const struct sx_policy_input *input,
                   struct sx_batch *batch, bool *fits)
{
    struct sx_worker *worker = &queue->workers[input->worker];
    int retry = queue->retry_count > 0 ? item_to_retry(input, fits) : -1;

    if (retry >= 0) {
        batch->items[batch->count++] = retry;
    } else if (sx_pending_set_at_most(&queue->pending, input->max_size) >= 0) {
        *fits = true;
        while (queue->items[queue->cursor].state != SX_ITEM_FREE)
            queue->cursor++;
        while (worker->cursor < queue->count && queue->items[worker->cursor].state != SX_ITEM_FREE)
            worker->cursor += queue->opts.workers;
        policies[queue->opts.policy](input, batch);
    }
}

/* Whether a worker that has nothing to do should go. The last one to go ends the work. */
static enum sx_work_action idle_action(const struct sx_work_queue *queue,
                                       const struct sx_work_request *request, bool fits,
                                       bool more_will_join, double now)
{
    bool unheld = queue->pending.free + queue->retry_count > 0,
         late = request->time_left < MIN_TIME_LEFT_S;
    int busy = 0;

    if (late || (unheld && !fits)) {
        if (queue->present > 1 || more_will_join)
            return SX_WORK_LEAVE;
        return !late && queue->joined < queue->opts.workers &&
                       now - queue->began < SX_JOIN_TIMEOUT_S
                   ? SX_WORK_WAIT
                   : SX_WORK_END;
    }
    for (int w = 0; request->exit_when_idle && w < queue->opts.workers; w++)
        busy += queue->workers[w].held_count > 0;
    /* One idle worker stays, in case a busy one dies. */
    return request->exit_when_idle && !unheld && queue->present - busy > 1 ? SX_WORK_LEAVE
                                                                           : SX_WORK_WAIT;
}

static int assign(struct sx_work_queue *queue, int number, const struct sx_work_request *request,
                  bool more_will_join, double now, struct sx_work_reply *reply)
{
    struct sx_worker *worker = &queue->workers[number];
    struct sx_policy_input input = {.queue = queue,
                                    .worker = number,
                                    .max_size = size_that_fits(queue, worker, now),
                                    .now = now};
    bool fits = false;

    choose(queue, &input, &reply->batch, &fits);
    if (reply->batch.count == 0) {
        reply->action = idle_action(queue, request, fits, more_will_join, now);
        /* A wait grows with the run, of which it should be a small share. */
        reply->seconds = queue->opts.batch_s *
                         fmin(fmax((now - queue->began) / 400 / queue->opts.batch_s, 0.1), 8);
        return 0;
    }
    reply->action = SX_WORK_RUN;
    reply->seconds = 2 * queue->opts.batch_s;
    worker->last_batch = reply->batch.count;
    return sx_work_queue_hold(queue, number, &reply->batch, now);
}

int sx_work_queue_assign(struct sx_work_queue *queue, int worker,
                         const struct sx_work_request *request, bool more_will_join, double now,
                         struct sx_work_reply *reply)
{
    if (sx_work_queue_report(queue, worker, request, now) < 0)
        return -1;
    *reply = (struct sx_work_reply){.action = request->leaving ? SX_WORK_LEAVE : SX_WORK_WAIT,
                                    .total = queue->count,
                                    .done = queue->done,
                                    .failed = queue->failed};
    if (request->running >= 0 && !request->leaving)
        return 0;
    if (sx_work_queue_finished(queue))
        reply->action = SX_WORK_END;
    else if (!request->leaving && assign(queue, worker, request, more_will_join, now, reply) < 0)
        return -1;
    if (reply->action == SX_WORK_END || reply->action == SX_WORK_LEAVE)
        sx_work_queue_drop(queue, worker, false, now);
    if (reply->action == SX_WORK_END)
        sx_work_queue_summarise(queue, reply);
    return 0;
}
