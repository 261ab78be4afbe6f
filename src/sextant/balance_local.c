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
#include "sextant/balance.h"

#define TURN_SECONDS 0.05
#define BEAT_SECONDS 60.0 /* a dead worker shows by its socket */

/* Each worker is a process, which sends its turns as they are over a socket of its own. */
struct team {
    struct sx_balance *balance;
    struct sx_work_queue *share;
    pid_t *pids;
    struct pollfd *polled; /* by worker, and then the signals */
    int alive;
};

static int ask_parent(struct sx_balance_link *link, const struct sx_work_request *turn,
                      struct sx_work_reply *grant, struct sx_error *err)
{
    (void)err;
    if (send(link->wake, turn, sizeof(*turn), MSG_NOSIGNAL) < 0 ||
        recv(link->wake, grant, sizeof(*grant), 0) != sizeof(*grant))
        grant->verdict = SX_WORK_END;
    return 0;
}

static _Noreturn void be_worker(const struct team *team, int number, int fd)
{
    struct sx_balance_link link = {ask_parent, team->balance->first_worker + number, BEAT_SECONDS,
                                   fd};
    struct sx_error err;

    prctl(PR_SET_PDEATHSIG, SIGTERM);
    for (int w = 0; w < team->balance->jobs; w++)
        if (team->polled[w].fd >= 0)
            close(team->polled[w].fd);
    _exit(sx_balance_work(team->balance, &link, &(struct sx_work_reply){0}, &err) < 0
              ? sx_cli_refuse(&err)
              : EXIT_SUCCESS);
}

static int hire(struct team *team, int number, struct sx_error *err)
{
    int ends[2];

    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) < 0)
        return sx_fail(err, errno, "cannot start worker %d: %s", number, strerror(errno));
    team->polled[number].fd = ends[0];
    if ((team->pids[number] = fork()) == 0)
        be_worker(team, number, ends[1]);

    int cause = errno;

    close(ends[1]);
    if (team->pids[number] < 0)
        return sx_fail(err, cause, "cannot start worker %d: %s", number, strerror(cause));
    team->alive++;
    sx_work_queue_join(team->share, number, NAN);
    return 0;
}

/* Returns the worker's status. */
static int dismiss(struct team *team, int number)
{
    int status = 0;

    if (team->polled[number].fd >= 0)
        close(team->polled[number].fd);
    if (team->pids[number] > 0 && waitpid(team->pids[number], &status, 0) > 0)
        team->alive--;
    team->polled[number].fd = team->pids[number] = -1;
    return status;
}

/* Only the last worker is replaced, as what killed one may kill its like. An item that kills three
 * has failed, so this ends. */
static int mourn(struct team *team, int number, struct sx_error *err)
{
    const struct sx_worker *worker = &team->share->workers[number];
    bool died = worker->presence == SX_WORKER_PRESENT, was_busy = worker->held_count > 0;
    int status = dismiss(team, number);

    if (WIFEXITED(status) && WEXITSTATUS(status) != 0)
        return sx_fail(err, EIO, "worker %d could not go on", number);
    if (!died || team->balance->stopped)
        return 0;
    sx_cli_warn("worker %d has died; what it had goes to another", number);
    sx_work_queue_drop(team->share, number, true, sx_clock_steady());
    return team->share->present == 0 && was_busy ? hire(team, number, err) : 0;
}

static int serve(struct team *team, int number, struct sx_error *err)
{
    struct sx_work_request turn;
    struct sx_work_reply grant;

    if (recv(team->polled[number].fd, &turn, sizeof(turn), 0) != sizeof(turn))
        return mourn(team, number, err);
    turn.time_left = fmin(turn.time_left, sx_balance_time_left());
    turn.leaving |= team->balance->stopped && turn.running < 0;
    if (sx_work_queue_assign(team->share, number, &turn, false, sx_clock_steady(), &grant) < 0)
        return sx_fail_memory(err);
    send(team->polled[number].fd, &grant, sizeof(grant), MSG_NOSIGNAL);
    return 0;
}

static void stop_all(const struct team *team)
{
    for (int w = 0; w < team->balance->jobs; w++)
        if (team->pids[w] > 0)
            kill(team->pids[w], SIGTERM);
}

static int coordinate(struct team *team, struct sx_error *err)
{
    struct sx_balance *balance = team->balance;
    const struct sx_work_queue *share = team->share;

    while (team->alive > 0 && !sx_work_queue_finished(share)) {
        poll(team->polled, balance->jobs + 1, 1000);
        if (team->polled[balance->jobs].revents) {
            bool running = !balance->stopped;

            sx_balance_sleep(balance, -1, 0);
            if (running && balance->stopped)
                stop_all(team);
        }
        for (int w = 0; w < balance->jobs; w++)
            if (team->polled[w].revents && serve(team, w, err) < 0)
                return -1;
        if (sx_balance_progress_due(balance))
            sx_balance_show_progress(&(struct sx_work_reply){
                .total = share->count,
                .done = share->done,
                .failed = share->failed,
                .remaining = sx_progress_remaining(share, sx_clock_steady())});
    }
    return 0;
}

static int run(struct team *team, struct sx_error *err)
{
    int jobs = team->balance->jobs, rc = 0;

    for (int w = 0; w <= jobs; w++)
        team->polled[w] = (struct pollfd){w < jobs ? -1 : team->balance->signals, POLLIN};
    for (int w = 0; rc == 0 && w < jobs && !sx_work_queue_finished(team->share); w++)
        rc = hire(team, w, err);
    if (rc < 0 || (rc = coordinate(team, err)) < 0)
        stop_all(team);
    for (int w = 0; w < jobs; w++) {
        int status = dismiss(team, w);

        if (rc == 0 && WIFEXITED(status) && WEXITSTATUS(status) != 0)
            rc = sx_fail(err, EIO, "worker %d could not go on", w);
    }
    return rc;
}

int sx_balance_locally(struct sx_balance *balance, struct sx_work_reply *outcome,
                       json_object *summary, struct sx_error *err)
{
    struct sx_work_queue_opts pact = {balance->policy, balance->jobs, balance->retries,
                                      TURN_SECONDS};
    struct team team = {balance};
    float *sizes = sx_balance_sizes(balance, err);
    int rc;

    if (!sizes)
        return -1;
    team.share = sx_work_queue_create(sizes, balance->items.count, &pact, sx_clock_steady());
    if (team.share && SX_NEW(team.pids, balance->jobs) && SX_NEW(team.polled, balance->jobs + 1)) {
        rc = run(&team, err);
        sx_work_queue_summarise(team.share, outcome);
        for (int w = 0; w < balance->jobs; w++)
            sx_work_queue_drop(team.share, w, false, sx_clock_steady());
        sx_progress_write(team.share, sx_clock_steady(), summary);
    } else {
        rc = sx_fail_memory(err);
    }
    sx_work_queue_destroy(team.share);
    free(team.pids);
    free(team.polled);
    return rc;
}
