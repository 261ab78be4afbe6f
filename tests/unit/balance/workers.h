#ifndef SEXTANT_TEST_CREW_H
#define SEXTANT_TEST_CREW_H

#include "balance/work_queue.h"
#include "test.h"

/* Simulated workers, who talk to a share as real ones do. A time of 0 means never. */

struct hand {
    double speed, known; /* known is its slowdown as history tells it, or 0 */
    double arrives;      /* INFINITY if it never does */
    double slows, dies, limit;
    double next, started;
    struct sx_work_request turn;
    struct sx_work_reply grant;
    int at, items; /* its place in the batch, and how many it has finished */
    bool joined, overran;
};

struct crew {
    int policy, count, workers;
    const double *work; /* by item: seconds at speed 1 */
    const float *sizes;
    struct hand *hands;
    int *runs; /* by item: how often it was finished */
    int turns, done;
};

#define TURN_TIME 0.0002
#define START_TIME 0.002
#define SLOWED 4

/* The end of an item that starts now. */
static double end_of(const struct hand *hand, double work, double now)
{
    double end = now + START_TIME + work / hand->speed, from = fmax(now, hand->slows);

    return hand->slows > 0 && end > from ? from + SLOWED * (end - from) : end;
}

static void take_turn(struct crew *crew, struct sx_work_queue *share, int w, double now)
{
    struct hand *hand = &crew->hands[w];

    hand->turn.failed = hand->turn.running = -1;
    hand->turn.time_left = hand->limit > 0 ? hand->limit - now : NAN;
    require(sx_work_queue_assign(share, w, &hand->turn, false, now, &hand->grant) == 0);
    crew->turns++;
    hand->turn.done.count = hand->at = 0;
    hand->turn.seconds = 0;
    hand->started = now;
    hand->next = hand->grant.verdict == SX_WORK_RUN    ? now + TURN_TIME
                 : hand->grant.verdict == SX_WORK_WAIT ? now + hand->grant.seconds
                                                       : INFINITY;
}

/* Returns the time at which the last item ended. */
static double simulate(struct crew *crew)
{
    float *sizes = SX_NEW(sizes, crew->count);
    double last = 0;

    require(sizes);
    memcpy(sizes, crew->sizes, crew->count * sizeof(*sizes));

    struct sx_work_queue *share = sx_work_queue_create(
        sizes, crew->count, &(struct sx_work_queue_opts){crew->policy, crew->workers, 0, 0.05}, 0);

    require(share);
    for (int w = 0; w < crew->workers; w++)
        crew->hands[w].next = crew->hands[w].arrives;
    for (;;) {
        struct hand *hand = crew->hands;

        for (int w = 1; w < crew->workers; w++)
            hand = crew->hands[w].next < hand->next ? &crew->hands[w] : hand;

        int w = (int)(hand - crew->hands);
        double now = hand->next;

        if (isinf(now))
            break;
        require(now < 1e5);
        if (!hand->joined)
            sx_work_queue_join(share, w, hand->known > 0 ? hand->known : NAN);
        hand->joined = true;
        if (hand->dies > 0 && now >= hand->dies) {
            sx_work_queue_drop(share, w, true, now);
            hand->next = INFINITY;
        } else if (hand->grant.verdict != SX_WORK_RUN || hand->at == hand->grant.batch.count ||
                   now > hand->started + hand->grant.seconds) {
            take_turn(crew, share, w, now);
        } else {
            int item = hand->grant.batch.items[hand->at++];

            hand->next = end_of(hand, crew->work[item], now);
            hand->overran |= hand->limit > 0 && hand->next > hand->limit;
            if (hand->dies > 0 && hand->next >= hand->dies) {
                hand->next = hand->dies;
                continue;
            }
            hand->turn.done.items[hand->turn.done.count++] = item;
            hand->turn.seconds += hand->next - now;
            hand->items++;
            crew->runs[item]++;
            last = fmax(last, hand->next);
        }
    }
    crew->done = share->done;
    sx_work_queue_destroy(share);
    return last;
}

#endif
