#ifndef SEXTANT_TEST_WORKERS_H
#define SEXTANT_TEST_WORKERS_H

#include "balance/work_queue.h"
#include "test.h"

/* Simulated workers, who talk to a work queue as real ones do. A time of 0 means never. */

struct sim_worker {
    double speed, known; /* known is its slowdown as history tells it, or 0 */
    double arrives;      /* INFINITY if it never does */
    double slows, dies, limit;
    double next, started;
    struct sx_work_request request;
    struct sx_work_reply reply;
    int at, items; /* its place in the batch, and how many it has finished */
    bool joined, overran;
};

struct session {
    int policy, count, workers;
    const double *work; /* by item: seconds at speed 1 */
    const float *sizes;
    struct sim_worker *sim_workers;
    int *runs; /* by item: how often it was finished */
    int requests, done;
};

#define REQUEST_TIME 0.0002
#define START_TIME 0.002
#define SLOWED 4

/* The end of an item that starts now. */
static double end_of(const struct sim_worker *sim_worker, double work, double now)
{
    double end = now + START_TIME + work / sim_worker->speed, from = fmax(now, sim_worker->slows);

    return sim_worker->slows > 0 && end > from ? from + SLOWED * (end - from) : end;
}

static void request_work(struct session *session, struct sx_work_queue *queue, int w, double now)
{
    struct sim_worker *sim_worker = &session->sim_workers[w];

    sim_worker->request.failed = sim_worker->request.running = -1;
    sim_worker->request.time_left = sim_worker->limit > 0 ? sim_worker->limit - now : NAN;
    require(sx_work_queue_assign(queue, w, &sim_worker->request, false, now, &sim_worker->reply) ==
            0);
    session->requests++;
    sim_worker->request.done.count = sim_worker->at = 0;
    sim_worker->request.seconds = 0;
    sim_worker->started = now;
    sim_worker->next = sim_worker->reply.action == SX_WORK_RUN    ? now + REQUEST_TIME
                       : sim_worker->reply.action == SX_WORK_WAIT ? now + sim_worker->reply.seconds
                                                                  : INFINITY;
}

/* Returns the time at which the last item ended. */
static double simulate(struct session *session)
{
    float *sizes = SX_NEW(sizes, session->count);
    double last = 0;

    require(sizes);
    memcpy(sizes, session->sizes, session->count * sizeof(*sizes));

    struct sx_work_queue *queue = sx_work_queue_create(
        sizes, session->count,
        &(struct sx_work_queue_opts){session->policy, session->workers, 0, 0.05}, 0);

    require(queue);
    for (int w = 0; w < session->workers; w++)
        session->sim_workers[w].next = session->sim_workers[w].arrives;
    for (;;) {
        struct sim_worker *sim_worker = session->sim_workers;

        for (int w = 1; w < session->workers; w++)
            sim_worker = session->sim_workers[w].next < sim_worker->next ? &session->sim_workers[w]
                                                                         : sim_worker;

        int w = (int)(sim_worker - session->sim_workers);
        double now = sim_worker->next;

        if (isinf(now))
            break;
        require(now < 1e5);
        if (!sim_worker->joined)
            sx_work_queue_join(queue, w, sim_worker->known > 0 ? sim_worker->known : NAN);
        sim_worker->joined = true;
        if (sim_worker->dies > 0 && now >= sim_worker->dies) {
            sx_work_queue_drop(queue, w, true, now);
            sim_worker->next = INFINITY;
        } else if (sim_worker->reply.action != SX_WORK_RUN ||
                   sim_worker->at == sim_worker->reply.batch.count ||
                   now > sim_worker->started + sim_worker->reply.seconds) {
            request_work(session, queue, w, now);
        } else {
            int item = sim_worker->reply.batch.items[sim_worker->at++];

            sim_worker->next = end_of(sim_worker, session->work[item], now);
            sim_worker->overran |= sim_worker->limit > 0 && sim_worker->next > sim_worker->limit;
            if (sim_worker->dies > 0 && sim_worker->next >= sim_worker->dies) {
                sim_worker->next = sim_worker->dies;
                continue;
            }
            sim_worker->request.done.items[sim_worker->request.done.count++] = item;
            sim_worker->request.seconds += sim_worker->next - now;
            sim_worker->items++;
            session->runs[item]++;
            last = fmax(last, sim_worker->next);
        }
    }
    session->done = queue->done;
    sx_work_queue_destroy(queue);
    return last;
}

#endif
