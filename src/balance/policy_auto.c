#include "balance/policy.h"

#include <math.h>

#include "common/array.h"

#define RISK_SIGMAS 2.0  /* standard deviations */
#define PROBE_SHARE 0.04 /* of the time that is left, for an item that measures a worker */
#define BATCH_SHARE 0.25
#define KNOWN_LOG_SD 0.2 /* a log_sd below which a worker needs no more probes */
#define ABSENT_DELAY_FACTOR                                                                        \
    4.0 /* an absent worker is expected after this many times the wait so far */
#define ABSENT_LOG_SPREAD                                                                          \
    0.4 /* absent workers are taken to be this much faster or slower, as a log */

struct auto_state {
    const struct sx_policy_input *input;
    const struct sx_work_queue *queue;
    const struct sx_worker *worker;
    struct sx_policy_worker *forecasts; /* the one who asks comes first */
    int count;
    struct sx_speed_estimate estimate;
    double end;    /* seconds until all is done, if items could be cut at will */
    bool may_wait; /* another worker is busy, or is faster */
};

/* An item that is overdue shows that its worker is slower than was thought. */
static struct sx_policy_worker forecast_of(const struct sx_work_queue *queue,
                                           const struct sx_worker *worker, double now)
{
    struct sx_speed_estimate estimate =
        sx_speed_model_estimate(&queue->speed_model, &worker->filter);
    struct sx_policy_worker forecast = {.slowness = estimate.slowness,
                                        .deadline = worker->deadline - now};

    if (worker->held_count == 0)
        return forecast;

    double spent = now - worker->since,
           expected =
               estimate.slowness * sx_speed_model_total(&queue->speed_model, &worker->held_cost),
           spread = hypot(estimate.log_sd, sx_speed_model_noise(&queue->speed_model));
    bool jumped = spent > expected * exp(2.5 * spread) + 0.02;
    double total = fmax(expected, spent * (1 + (jumped ? 0.5 : fmin(spread, 0.5))));

    forecast.free = total - spent;
    forecast.slowness *= pow(total / expected, jumped ? 1 : pow(estimate.log_sd / spread, 2));
    return forecast;
}

static double end_of_all(const struct auto_state *view)
{
    double work = sx_speed_model_total(&view->queue->speed_model, &view->queue->free_cost),
           end = INFINITY;

    /* Each pass leaves out the workers that are busy beyond the last pass's end. */
    for (int pass = 0; pass < 4; pass++) {
        double speed = 0, backlog = 0;

        for (const struct sx_policy_worker *p = view->forecasts; p < view->forecasts + view->count;
             p++) {
            if (p->free <= end) {
                speed += 1 / p->slowness;
                backlog += p->free / p->slowness;
            }
        }
        end = (work + backlog) / speed;
    }
    return end;
}

static void forecast_workers(struct auto_state *view, bool with_absent)
{
    const struct sx_work_queue *queue = view->queue;
    double now = view->input->now,
           average =
               sx_speed_model_estimate(&queue->speed_model, &(struct sx_speed_filter){0}).slowness;

    view->forecasts[0] =
        (struct sx_policy_worker){.slowness = view->estimate.slowness, .deadline = INFINITY};
    view->count = 1;
    view->may_wait = false;
    for (const struct sx_worker *other = queue->workers;
         other < queue->workers + queue->opts.workers; other++) {
        struct sx_policy_worker *next = &view->forecasts[view->count];

        if (other->state == SX_WORKER_PRESENT && other != view->worker) {
            *next = forecast_of(queue, other, now);
            view->may_wait |= other->held_count > 0 || next->slowness < view->estimate.slowness;
            view->count++;
        } else if (other->state == SX_WORKER_EXPECTED && with_absent) {
            *next = (struct sx_policy_worker){
                .free = ABSENT_DELAY_FACTOR * (now - queue->began),
                .slowness = average * exp(view->count % 2 ? -ABSENT_LOG_SPREAD : ABSENT_LOG_SPREAD),
                .deadline = INFINITY};
            view->count++;
        }
    }
    view->end = end_of_all(view);
}

static double seconds_for(const struct auto_state *view, int item)
{
    return view->estimate.slowness *
           sx_speed_model_cost(&view->queue->speed_model, view->queue->sizes[item]);
}

/* The largest item that takes the worker no longer than this, or else the smallest. */
static int item_for(const struct auto_state *view, double seconds)
{
    const struct sx_work_queue *queue = view->queue;
    double size = sx_speed_model_size(&queue->speed_model, seconds / view->estimate.slowness);
    int item = sx_pending_set_at_most(&queue->pending, fmin(size, view->input->max_size));

    return item >= 0 ? item : sx_pending_set_above(&queue->pending, -1);
}

/* Passes over one item for each worker that would finish this one well before the one who asks. */
static int skip_faster_workers(const struct auto_state *view, int item)
{
    const struct sx_work_queue *queue = view->queue;

    for (int w = 1; w < view->count && item >= 0; w++) {
        const struct sx_policy_worker *other = &view->forecasts[w];
        double seconds = seconds_for(view, item);

        if (seconds > view->end &&
            other->free + seconds * other->slowness / view->estimate.slowness < 0.8 * seconds)
            item = sx_pending_set_next(&queue->pending, item);
    }
    return item;
}

/* The worker's first item in a packing of the largest items, or -1. In a large session, every so
 * many workers and items stand for all. */
static int planned_item(const struct auto_state *view, int item)
{
    const struct sx_work_queue *queue = view->queue;
    struct sx_policy_worker workers[SX_MAX_PACKED_WORKERS];
    double costs[SX_MAX_PACKED_ITEMS];
    int items[SX_MAX_PACKED_ITEMS] = {0}, worker_count = 0, count = 0;
    int stride = (view->count - 1) / SX_MAX_PACKED_WORKERS + 1;

    for (int w = 0; w < view->count; w += stride)
        workers[worker_count++] = view->forecasts[w];
    while (item >= 0 && count < SX_MAX_PACKED_ITEMS) {
        items[count] = item;
        costs[count++] = sx_speed_model_cost(&queue->speed_model, queue->sizes[item]);
        for (int skipped = 0; skipped < stride && item >= 0; skipped++)
            item = sx_pending_set_next(&queue->pending, item);
    }

    int first = sx_policy_pack(workers, worker_count, costs, count, item < 0 && stride == 1);

    if (first == 0 && stride > 1)
        return skip_faster_workers(view, items[0]);
    return first >= 0 ? items[first] : item >= 0 ? item_for(view, BATCH_SHARE * view->end) : -1;
}

static int choose(const struct auto_state *view)
{
    const struct sx_work_queue *queue = view->queue;
    int largest = sx_pending_set_at_most(&queue->pending, view->input->max_size);
    double risk =
        exp(RISK_SIGMAS * hypot(view->estimate.log_sd, sx_speed_model_noise(&queue->speed_model)));
    const struct sx_speed_filter *filter = &view->worker->filter;

    if (view->count == 1 || (queue->pending.free > SX_MAX_PACKED_ITEMS &&
                             risk * seconds_for(view, largest) <= view->end))
        return largest;

    int item = planned_item(view, largest), probe = item_for(view, PROBE_SHARE * view->end);

    if (filter->observations == 0 && !filter->from_history)
        return item >= 0 && risk * seconds_for(view, item) <= view->end ? item
               : item >= 0 || queue->speed_model.measured == 0          ? probe
                                                                        : -1;
    if (item < 0 || risk * seconds_for(view, item) <= view->end)
        return item;

    /* While a long item can wait, more probes make sure that it goes to a fast worker. */
    double slack = view->end - seconds_for(view, item);
    bool unsure = filter->observations > 0 && view->estimate.log_sd > KNOWN_LOG_SD;

    if (unsure && seconds_for(view, probe) <= slack / 4 &&
        seconds_for(view, probe) <= 2 * PROBE_SHARE * view->end)
        return probe;
    return item;
}

/* Batches double, so that one misleading measurement cannot hand out much. */
static void add_tiny_items(const struct auto_state *view, struct sx_batch *batch)
{
    const struct sx_work_queue *queue = view->queue;
    int max_size = SX_MIN(2 * view->worker->last_batch, SX_MAX_BATCH), item = batch->items[0];
    double room = fmin(fmin(queue->opts.batch_s, BATCH_SHARE * view->end),
                       (view->worker->deadline - view->input->now) / 2) -
                  seconds_for(view, item);

    while (batch->count < max_size && queue->items[item].worker_deaths == 0 &&
           (item = sx_pending_set_next(&queue->pending, item)) >= 0 &&
           queue->items[item].worker_deaths == 0 && (room -= seconds_for(view, item)) >= 0)
        batch->items[batch->count++] = item;
}

void sx_policy_auto(const struct sx_policy_input *input, struct sx_batch *batch)
{
    const struct sx_work_queue *queue = input->queue;
    const struct sx_worker *worker = &queue->workers[input->worker];
    struct auto_state view = {.input = input,
                              .queue = queue,
                              .worker = worker,
                              .forecasts = queue->forecasts,
                              .estimate =
                                  sx_speed_model_estimate(&queue->speed_model, &worker->filter)};

    forecast_workers(&view, true);

    int item = choose(&view);

    /* Absent workers may have the large items left for them, but nobody waits for them. */
    if (item < 0 && queue->joined < queue->opts.workers) {
        forecast_workers(&view, false);
        item = choose(&view) < 0 ? -1 : item_for(&view, 0);
    }
    if (item < 0 && !view.may_wait)
        item = item_for(&view, 0);
    if (item < 0)
        return;
    batch->items[batch->count++] = item;
    add_tiny_items(&view, batch);
}
