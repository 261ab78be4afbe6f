#include "balance/work_queue.h"

#include <math.h>
#include <stdlib.h>

#include "balance/policy.h"
#include "common/array.h"

enum {
    MOST_LOSSES = 3
};

const char *const sx_policy_names[] = {"auto", "feedback", "rbpa", "static", NULL};

static void forget_retry(struct sx_work_queue *share, int item)
{
    for (int i = 0; i < share->retry_count; i++)
        if (share->retries[i].item == item)
            share->retries[i] = share->retries[--share->retry_count];
}

void sx_work_queue_set_state(struct sx_work_queue *share, int item, enum sx_item_state state)
{
    enum sx_item_state was = share->items[item].state;
    int freed = (state == SX_ITEM_FREE) - (was == SX_ITEM_FREE);
    int *cursor = &share->workers[item % share->pact.workers].cursor;

    share->items[item].state = state;
    share->done += (state == SX_ITEM_DONE) - (was == SX_ITEM_DONE);
    share->failed += (state == SX_ITEM_FAILED) - (was == SX_ITEM_FAILED);
    if (was == SX_ITEM_TO_RETRY)
        forget_retry(share, item);
    if (freed != 0)
        sx_work_cost_add(&share->free_cost, share->sizes[item], freed);
    if (freed < 0)
        sx_pending_set_remove(&share->pile, item);
    if (freed > 0) {
        sx_pending_set_add(&share->pile, item);
        share->cursor = SX_MIN(share->cursor, item);
        *cursor = SX_MIN(*cursor, item);
    }
}

/* An item of unknown size is taken to be an average one. */
static void scale_sizes(struct sx_work_queue *share)
{
    double sum = 0;
    int known = 0;

    for (int item = 0; item < share->count; item++) {
        if (share->sizes[item] >= 0) {
            sum += share->sizes[item];
            known++;
        }
    }
    share->mean_size = sum > 0 ? sum / known : 1;
    for (int item = 0; item < share->count; item++) {
        float *size = &share->sizes[item];

        share->items[item].state = *size < 0 ? SX_ITEM_DONE : SX_ITEM_HELD;
        share->done += *size < 0;
        *size = *size >= 0 && sum > 0 ? (float)(*size / share->mean_size) : 1;
    }
}

struct sx_work_queue *sx_work_queue_create(float *sizes, int count,
                                           const struct sx_work_queue_opts *pact, double now)
{
    struct sx_work_queue *share = calloc(1, sizeof(*share));

    if (!share) {
        free(sizes);
        return NULL;
    }
    *share = (struct sx_work_queue){*pact, count, .sizes = sizes, .began = now, .ended = now};
    if (!SX_NEW(share->items, count) || !SX_NEW(share->workers, pact->workers) ||
        !SX_NEW(share->prospects, pact->workers))
        goto failed;
    scale_sizes(share);
    if (sx_pending_set_init(&share->pile, sizes, count) < 0)
        goto failed;
    for (int w = 0; w < pact->workers; w++)
        share->workers[w] = (struct sx_worker){.deadline = INFINITY, .cursor = w};
    for (int item = 0; item < count; item++)
        if (share->items[item].state != SX_ITEM_DONE)
            sx_work_queue_set_state(share, item, SX_ITEM_FREE);
    return share;
failed:
    sx_work_queue_destroy(share);
    return NULL;
}

void sx_work_queue_destroy(struct sx_work_queue *share)
{
    if (!share)
        return;
    for (int w = 0; share->workers && w < share->pact.workers; w++)
        free(share->workers[w].held);
    sx_pending_set_clear(&share->pile);
    free(share->sizes);
    free(share->items);
    free(share->retries);
    free(share->workers);
    free(share->prospects);
    free(share);
}

void sx_work_queue_join(struct sx_work_queue *share, int number, double slowdown)
{
    struct sx_worker *worker = &share->workers[number];

    if (worker->dial.readings == 0 && slowdown > 0)
        worker->dial = (struct sx_speed_filter){log(slowdown), true};
    share->joined += worker->presence == SX_WORKER_EXPECTED;
    share->present += worker->presence != SX_WORKER_PRESENT;
    worker->presence = SX_WORKER_PRESENT;
}

void sx_work_queue_finish_item(struct sx_work_queue *share, int item, enum sx_item_state state,
                               double now)
{
    if (share->items[item].state == SX_ITEM_DONE)
        return;
    sx_work_queue_set_state(share, item, state);
    share->ended = now;
}

static bool holds(const struct sx_worker *worker, int item)
{
    for (int i = 0; i < worker->held_count; i++)
        if (worker->held[i] == item)
            return true;
    return false;
}

/* Frees what the worker still has, but for one item. */
static void release(struct sx_work_queue *share, struct sx_worker *worker, int kept)
{
    int count = worker->held_count;

    worker->held_count = 0;
    worker->held_cost = (struct sx_work_cost){0};
    for (int i = 0; i < count; i++) {
        int item = worker->held[i];

        if (item == kept) {
            worker->held[worker->held_count++] = item;
            sx_work_cost_add(&worker->held_cost, share->sizes[item], 1);
        } else if (share->items[item].state == SX_ITEM_HELD) {
            sx_work_queue_set_state(share, item, SX_ITEM_FREE);
        }
    }
}

int sx_work_queue_hold(struct sx_work_queue *share, int number, const struct sx_batch *batch,
                       double now)
{
    struct sx_worker *worker = &share->workers[number];

    worker->since = now;
    for (int i = 0; i < batch->count; i++) {
        int item = batch->items[i], state = share->items[item].state;

        if (state != SX_ITEM_FREE && state != SX_ITEM_TO_RETRY)
            continue;
        if (!SX_PUSH(worker->held, worker->held_count))
            return -1;
        worker->held[worker->held_count - 1] = item;
        sx_work_cost_add(&worker->held_cost, share->sizes[item], 1);
        sx_work_queue_set_state(share, item, SX_ITEM_HELD);
    }
    return 0;
}

void sx_work_queue_drop(struct sx_work_queue *share, int number, bool died, double now)
{
    struct sx_worker *worker = &share->workers[number];

    for (int i = 0; died && i < worker->held_count; i++)
        if (++share->items[worker->held[i]].losses >= MOST_LOSSES)
            sx_work_queue_finish_item(share, worker->held[i], SX_ITEM_FAILED, now);
    release(share, worker, -1);
    share->joined += worker->presence == SX_WORKER_EXPECTED;
    share->present -= worker->presence == SX_WORKER_PRESENT;
    worker->presence = SX_WORKER_GONE;
}

/* A success counts whoever reports it, as a worker that was given up for dead may yet do. */
static void take_successes(struct sx_work_queue *share, struct sx_worker *worker,
                           const struct sx_work_request *turn, double now)
{
    struct sx_work_cost cost = {0};
    int fresh = 0;

    for (int i = 0; i < turn->done.count; i++) {
        int item = turn->done.items[i];

        if (share->items[item].state == SX_ITEM_DONE)
            continue;
        sx_work_queue_finish_item(share, item, SX_ITEM_DONE, now);
        sx_work_cost_add(&cost, share->sizes[item], 1);
        share->largest_measured = fmax(share->largest_measured, share->sizes[item]);
        worker->size += share->sizes[item];
        fresh++;
    }
    if (fresh == 0)
        return;
    worker->done += fresh;
    worker->busy += turn->seconds * fresh / turn->done.count;
    sx_speed_model_update(&share->gauge, &worker->dial, &cost,
                          turn->seconds * fresh / turn->done.count);
}

static int take_failure(struct sx_work_queue *share, int worker, int item, double now)
{
    if (item < 0 || !holds(&share->workers[worker], item) ||
        share->items[item].state != SX_ITEM_HELD)
        return 0;
    if (share->items[item].failures >= share->pact.retries) {
        sx_work_queue_finish_item(share, item, SX_ITEM_FAILED, now);
        return 0;
    }
    if (!SX_PUSH(share->retries, share->retry_count))
        return -1;
    share->retries[share->retry_count - 1] = (struct sx_retry){item, worker};
    share->items[item].failures++;
    sx_work_queue_set_state(share, item, SX_ITEM_TO_RETRY);
    return 0;
}

int sx_work_queue_report(struct sx_work_queue *share, int number,
                         const struct sx_work_request *turn, double now)
{
    struct sx_worker *worker = &share->workers[number];

    take_successes(share, worker, turn, now);
    if (take_failure(share, number, turn->failed, now) < 0)
        return -1;
    release(share, worker, turn->running);
    worker->deadline = isnan(turn->time_left) ? INFINITY : now + turn->time_left;
    if (turn->running < 0)
        return 0;
    return sx_work_queue_hold(share, number, &(struct sx_batch){1, {turn->running}},
                              now - turn->running_for);
}

void sx_work_queue_retry_failed(struct sx_work_queue *share)
{
    for (int item = 0; share->failed > 0 && item < share->count; item++) {
        if (share->items[item].state == SX_ITEM_FAILED) {
            sx_work_queue_set_state(share, item, SX_ITEM_FREE);
            share->items[item].failures = share->items[item].losses = 0;
        }
    }
}

void sx_work_queue_summarise(const struct sx_work_queue *share, struct sx_work_reply *grant)
{
    struct sx_batch *named = &grant->batch;

    *grant = (struct sx_work_reply){SX_WORK_END, .total = share->count, .done = share->done,
                                    .failed = share->failed};
    for (int failed = 1; failed >= 0 && share->done < share->count; failed--)
        for (int item = 0; item < share->count && named->count < SX_MAX_NAMED; item++)
            if (share->items[item].state != SX_ITEM_DONE &&
                (share->items[item].state == SX_ITEM_FAILED) == failed)
                named->items[named->count++] = item;
}
