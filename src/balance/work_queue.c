#include "balance/work_queue.h"

#include <math.h>
#include <stdlib.h>

#include "balance/policy.h"
#include "common/array.h"

enum {
    MAX_WORKER_DEATHS = 3
};

const char *const sx_policy_names[] = {"auto", "feedback", "rbpa", "static", NULL};

static void forget_retry(struct sx_work_queue *queue, int item)
{
    for (int i = 0; i < queue->retry_count; i++)
        if (queue->retries[i].item == item)
            queue->retries[i] = queue->retries[--queue->retry_count];
}

void sx_work_queue_set_state(struct sx_work_queue *queue, int item, enum sx_item_state state)
{
    enum sx_item_state was = queue->items[item].state;
    int freed = (state == SX_ITEM_FREE) - (was == SX_ITEM_FREE);
    int *cursor = &queue->workers[item % queue->opts.workers].cursor;

    queue->items[item].state = state;
    queue->done += (state == SX_ITEM_DONE) - (was == SX_ITEM_DONE);
    queue->failed += (state == SX_ITEM_FAILED) - (was == SX_ITEM_FAILED);
    if (was == SX_ITEM_TO_RETRY)
        forget_retry(queue, item);
    if (freed != 0)
        sx_work_cost_add(&queue->free_cost, queue->sizes[item], freed);
    if (freed < 0)
        sx_pending_set_remove(&queue->pending, item);
    if (freed > 0) {
        sx_pending_set_add(&queue->pending, item);
        queue->cursor = SX_MIN(queue->cursor, item);
        *cursor = SX_MIN(*cursor, item);
    }
}

/* An item of unknown size is taken to be an average one. */
static void scale_sizes(struct sx_work_queue *queue)
{
    double sum = 0;
    int known = 0;

    for (int item = 0; item < queue->count; item++) {
        if (queue->sizes[item] >= 0) {
            sum += queue->sizes[item];
            known++;
        }
    }
    queue->mean_size = sum > 0 ? sum / known : 1;
    for (int item = 0; item < queue->count; item++) {
        float *size = &queue->sizes[item];

        queue->items[item].state = *size < 0 ? SX_ITEM_DONE : SX_ITEM_HELD;
        queue->done += *size < 0;
        *size = *size >= 0 && sum > 0 ? (float)(*size / queue->mean_size) : 1;
    }
}

struct sx_work_queue *sx_work_queue_create(float *sizes, int count,
                                           const struct sx_work_queue_opts *opts, double now)
{
    struct sx_work_queue *queue = calloc(1, sizeof(*queue));

    if (!queue) {
        free(sizes);
        return NULL;
    }
    *queue = (struct sx_work_queue){
        .opts = *opts, .count = count, .sizes = sizes, .began = now, .ended = now};
    if (!SX_NEW(queue->items, count) || !SX_NEW(queue->workers, opts->workers) ||
        !SX_NEW(queue->forecasts, opts->workers))
        goto failed;
    scale_sizes(queue);
    if (sx_pending_set_init(&queue->pending, sizes, count) < 0)
        goto failed;
    for (int w = 0; w < opts->workers; w++)
        queue->workers[w] = (struct sx_worker){.deadline = INFINITY, .cursor = w};
    for (int item = 0; item < count; item++)
        if (queue->items[item].state != SX_ITEM_DONE)
            sx_work_queue_set_state(queue, item, SX_ITEM_FREE);
    return queue;
failed:
    sx_work_queue_destroy(queue);
    return NULL;
}

void sx_work_queue_destroy(struct sx_work_queue *queue)
{
    if (!queue)
        return;
    for (int w = 0; queue->workers && w < queue->opts.workers; w++)
        free(queue->workers[w].held);
    sx_pending_set_clear(&queue->pending);
    free(queue->sizes);
    free(queue->items);
    free(queue->retries);
    free(queue->workers);
    free(queue->forecasts);
    free(queue);
}

void sx_work_queue_join(struct sx_work_queue *queue, int number, double slowdown)
{
    struct sx_worker *worker = &queue->workers[number];

    if (worker->filter.observations == 0 && slowdown > 0)
        worker->filter = (struct sx_speed_filter){.prior = log(slowdown), .from_history = true};
    queue->joined += worker->state == SX_WORKER_EXPECTED;
    queue->present += worker->state != SX_WORKER_PRESENT;
    worker->state = SX_WORKER_PRESENT;
}

void sx_work_queue_finish_item(struct sx_work_queue *queue, int item, enum sx_item_state state,
                               double now)
{
    if (queue->items[item].state == SX_ITEM_DONE)
        return;
    sx_work_queue_set_state(queue, item, state);
    queue->ended = now;
}

static bool holds(const struct sx_worker *worker, int item)
{
    for (int i = 0; i < worker->held_count; i++)
        if (worker->held[i] == item)
            return true;
    return false;
}

/* Frees what the worker still has, but for one item. */
static void release(struct sx_work_queue *queue, struct sx_worker *worker, int kept)
{
    int count = worker->held_count;

    worker->held_count = 0;
    worker->held_cost = (struct sx_work_cost){0};
    for (int i = 0; i < count; i++) {
        int item = worker->held[i];

        if (item == kept) {
            worker->held[worker->held_count++] = item;
            sx_work_cost_add(&worker->held_cost, queue->sizes[item], 1);
        } else if (queue->items[item].state == SX_ITEM_HELD) {
            sx_work_queue_set_state(queue, item, SX_ITEM_FREE);
        }
    }
}

int sx_work_queue_hold(struct sx_work_queue *queue, int number, const struct sx_batch *batch,
                       double now)
{
    struct sx_worker *worker = &queue->workers[number];

    worker->since = now;
    for (int i = 0; i < batch->count; i++) {
        int item = batch->items[i], state = queue->items[item].state;

        if (state != SX_ITEM_FREE && state != SX_ITEM_TO_RETRY)
            continue;
        if (!SX_PUSH(worker->held, worker->held_count))
            return -1;
        worker->held[worker->held_count - 1] = item;
        sx_work_cost_add(&worker->held_cost, queue->sizes[item], 1);
        sx_work_queue_set_state(queue, item, SX_ITEM_HELD);
    }
    return 0;
}

void sx_work_queue_drop(struct sx_work_queue *queue, int number, bool died, double now)
{
    struct sx_worker *worker = &queue->workers[number];

    for (int i = 0; died && i < worker->held_count; i++)
        if (++queue->items[worker->held[i]].worker_deaths >= MAX_WORKER_DEATHS)
            sx_work_queue_finish_item(queue, worker->held[i], SX_ITEM_FAILED, now);
    release(queue, worker, -1);
    queue->joined += worker->state == SX_WORKER_EXPECTED;
    queue->present -= worker->state == SX_WORKER_PRESENT;
    worker->state = SX_WORKER_GONE;
}

/* A success counts whoever reports it, as a worker that was given up for dead may yet do. */
static void take_successes(struct sx_work_queue *queue, struct sx_worker *worker,
                           const struct sx_work_request *request, double now)
{
    struct sx_work_cost cost = {0};
    int fresh = 0;

    for (int i = 0; i < request->done.count; i++) {
        int item = request->done.items[i];

        if (queue->items[item].state == SX_ITEM_DONE)
            continue;
        sx_work_queue_finish_item(queue, item, SX_ITEM_DONE, now);
        sx_work_cost_add(&cost, queue->sizes[item], 1);
        queue->largest_measured = fmax(queue->largest_measured, queue->sizes[item]);
        worker->size += queue->sizes[item];
        fresh++;
    }
    if (fresh == 0)
        return;
    worker->done += fresh;
    worker->busy += request->seconds * fresh / request->done.count;
    sx_speed_model_update(&queue->speed_model, &worker->filter, &cost,
                          request->seconds * fresh / request->done.count);
}

static int take_failure(struct sx_work_queue *queue, int worker, int item, double now)
{
    if (item < 0 || !holds(&queue->workers[worker], item) ||
        queue->items[item].state != SX_ITEM_HELD)
        return 0;
    if (queue->items[item].failures >= queue->opts.retries) {
        sx_work_queue_finish_item(queue, item, SX_ITEM_FAILED, now);
        return 0;
    }
    if (!SX_PUSH(queue->retries, queue->retry_count))
        return -1;
    queue->retries[queue->retry_count - 1] = (struct sx_retry){item, worker};
    queue->items[item].failures++;
    sx_work_queue_set_state(queue, item, SX_ITEM_TO_RETRY);
    return 0;
}

int sx_work_queue_report(struct sx_work_queue *queue, int number,
                         const struct sx_work_request *request, double now)
{
    struct sx_worker *worker = &queue->workers[number];

    take_successes(queue, worker, request, now);
    if (take_failure(queue, number, request->failed, now) < 0)
        return -1;
    release(queue, worker, request->running);
    worker->deadline = isnan(request->time_left) ? INFINITY : now + request->time_left;
    if (request->running < 0)
        return 0;
    return sx_work_queue_hold(queue, number, &(struct sx_batch){1, {request->running}},
                              now - request->running_for);
}

void sx_work_queue_retry_failed(struct sx_work_queue *queue)
{
    for (int item = 0; queue->failed > 0 && item < queue->count; item++) {
        if (queue->items[item].state == SX_ITEM_FAILED) {
            sx_work_queue_set_state(queue, item, SX_ITEM_FREE);
            queue->items[item].failures = queue->items[item].worker_deaths = 0;
        }
    }
}

void sx_work_queue_summarise(const struct sx_work_queue *queue, struct sx_work_reply *reply)
{
    struct sx_batch *named = &reply->batch;

    *reply = (struct sx_work_reply){
        .action = SX_WORK_END, .total = queue->count, .done = queue->done, .failed = queue->failed};
    for (int failed = 1; failed >= 0 && queue->done < queue->count; failed--)
        for (int item = 0; item < queue->count && named->count < SX_MAX_NAMED; item++)
            if (queue->items[item].state != SX_ITEM_DONE &&
                (queue->items[item].state == SX_ITEM_FAILED) == failed)
                named->items[named->count++] = item;
}
