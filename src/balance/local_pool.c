#include <math.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "balance/progress.h"
#include "common/array.h"
#include "common/clock.h"
#include "balance/run.h"

#define BATCH_S 0.05
#define HEARTBEAT_S 60.0 /* a dead worker shows by its socket */

/* Each worker is a process, which sends its requests as plain structs over a socket of its own. */
struct local_pool {
    struct sx_balance *balance;
    struct sx_work_queue *queue;
    pid_t *pids;
    struct pollfd *polled; /* by worker, and then the signals */
    int alive;
};

static int ask_parent(struct sx_balance_link *link, const struct sx_work_request *request,
                      struct sx_work_reply *reply, struct sx_error *err)
{
    (void)err;
    if (send(link->wake, request, sizeof(*request), MSG_NOSIGNAL) < 0 ||
        recv(link->wake, reply, sizeof(*reply), 0) != sizeof(*reply))
        reply->action = SX_WORK_END;
    return 0;
}

static _Noreturn void run_worker(const struct local_pool *pool, int number, int fd)
{
    struct sx_balance_link link = {.send = ask_parent,
                                   .worker = pool->balance->first_worker + number,
                                   .heartbeat_s = HEARTBEAT_S,
                                   .wake = fd};
    struct sx_error err;

    prctl(PR_SET_PDEATHSIG, SIGTERM);
    for (int w = 0; w < pool->balance->jobs; w++)
        if (pool->polled[w].fd >= 0)
            close(pool->polled[w].fd);
    if (sx_balance_work(pool->balance, &link, &(struct sx_work_reply){0}, &err) == 0)
        _exit(EXIT_SUCCESS);
    pool->balance->warn("%s", err.text);
    _exit(EXIT_FAILURE);
}

static int spawn_worker(struct local_pool *pool, int number, struct sx_error *err)
{
    int ends[2];

    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) < 0)
        return sx_fail(err, errno, "cannot start worker %d: %s", number, strerror(errno));
    pool->polled[number].fd = ends[0];
    if ((pool->pids[number] = fork()) == 0)
        run_worker(pool, number, ends[1]);

    int cause = errno;

    close(ends[1]);
    if (pool->pids[number] < 0)
        return sx_fail(err, cause, "cannot start worker %d: %s", number, strerror(cause));
    pool->alive++;
    sx_work_queue_join(pool->queue, number, NAN);
    return 0;
}

/* Returns the worker's status. */
static int reap(struct local_pool *pool, int number)
{
    int status = 0;

    if (pool->polled[number].fd >= 0)
        close(pool->polled[number].fd);
    if (pool->pids[number] > 0 && waitpid(pool->pids[number], &status, 0) > 0)
        pool->alive--;
    pool->polled[number].fd = pool->pids[number] = -1;
    return status;
}

/* Only the last worker is replaced, as what killed one may kill its like. An item that kills three
 * has failed, so this ends. */
static int on_worker_exit(struct local_pool *pool, int number, struct sx_error *err)
{
    const struct sx_worker *worker = &pool->queue->workers[number];
    bool died = worker->state == SX_WORKER_PRESENT, was_busy = worker->held_count > 0;
    int status = reap(pool, number);

    if (WIFEXITED(status) && WEXITSTATUS(status) != 0)
        return sx_fail(err, EIO, "worker %d could not go on", number);
    if (!died || pool->balance->stopped)
        return 0;
    pool->balance->warn("worker %d has died; what it had goes to another", number);
    sx_work_queue_drop(pool->queue, number, true, sx_clock_steady());
    return pool->queue->present == 0 && was_busy ? spawn_worker(pool, number, err) : 0;
}

static int serve(struct local_pool *pool, int number, struct sx_error *err)
{
    struct sx_work_request request;
    struct sx_work_reply reply;

    if (recv(pool->polled[number].fd, &request, sizeof(request), 0) != sizeof(request))
        return on_worker_exit(pool, number, err);
    request.time_left = fmin(request.time_left, sx_balance_time_left());
    request.leaving |= pool->balance->stopped && request.running < 0;
    if (sx_work_queue_assign(pool->queue, number, &request, false, sx_clock_steady(), &reply) < 0)
        return sx_fail_memory(err);
    send(pool->polled[number].fd, &reply, sizeof(reply), MSG_NOSIGNAL);
    return 0;
}

static void stop_all(const struct local_pool *pool)
{
    for (int w = 0; w < pool->balance->jobs; w++)
        if (pool->pids[w] > 0)
            kill(pool->pids[w], SIGTERM);
}

static int coordinate(struct local_pool *pool, struct sx_error *err)
{
    struct sx_balance *balance = pool->balance;
    const struct sx_work_queue *queue = pool->queue;

    while (pool->alive > 0 && !sx_work_queue_finished(queue)) {
        poll(pool->polled, balance->jobs + 1, 1000);
        if (pool->polled[balance->jobs].revents) {
            bool running = !balance->stopped;

            sx_balance_sleep(balance, -1, 0);
            if (running && balance->stopped)
                stop_all(pool);
        }
        for (int w = 0; w < balance->jobs; w++)
            if (pool->polled[w].revents && serve(pool, w, err) < 0)
                return -1;
        if (sx_balance_progress_due(balance))
            balance->show_progress(&(struct sx_work_reply){
                .total = queue->count,
                .done = queue->done,
                .failed = queue->failed,
                .remaining = sx_progress_remaining(queue, sx_clock_steady())});
    }
    return 0;
}

static int run(struct local_pool *pool, struct sx_error *err)
{
    int jobs = pool->balance->jobs, rc = 0;

    for (int w = 0; w <= jobs; w++)
        pool->polled[w] = (struct pollfd){w < jobs ? -1 : pool->balance->signals, POLLIN};
    for (int w = 0; rc == 0 && w < jobs && !sx_work_queue_finished(pool->queue); w++)
        rc = spawn_worker(pool, w, err);
    if (rc < 0 || (rc = coordinate(pool, err)) < 0)
        stop_all(pool);
    for (int w = 0; w < jobs; w++) {
        int status = reap(pool, w);

        if (rc == 0 && WIFEXITED(status) && WEXITSTATUS(status) != 0)
            rc = sx_fail(err, EIO, "worker %d could not go on", w);
    }
    return rc;
}

int sx_balance_locally(struct sx_balance *balance, struct sx_work_reply *outcome,
                       json_object *summary, struct sx_error *err)
{
    struct sx_work_queue_opts opts = {.policy = balance->policy,
                                      .workers = balance->jobs,
                                      .retries = balance->retries,
                                      .batch_s = BATCH_S};
    struct local_pool pool = {.balance = balance};
    float *sizes = sx_balance_sizes(balance, err);
    int rc;

    if (!sizes)
        return -1;
    pool.queue = sx_work_queue_create(sizes, balance->items.count, &opts, sx_clock_steady());
    if (pool.queue && SX_NEW(pool.pids, balance->jobs) && SX_NEW(pool.polled, balance->jobs + 1)) {
        rc = run(&pool, err);
        sx_work_queue_summarise(pool.queue, outcome);
        for (int w = 0; w < balance->jobs; w++)
            sx_work_queue_drop(pool.queue, w, false, sx_clock_steady());
        sx_progress_write(pool.queue, sx_clock_steady(), summary);
    } else {
        rc = sx_fail_memory(err);
    }
    sx_work_queue_destroy(pool.queue);
    free(pool.pids);
    free(pool.polled);
    return rc;
}
