#include "sextantd/acct_poller.h"

#include <math.h>
#include <signal.h>
#include <stdlib.h>

#include "common/clock.h"

#define INTERVAL_S 1.0
#define MAX_INTERVAL_S 30.0

/* The pause after a turn is four times as long as the turn, to limit the load on slurmdbd. */
static double poll_sacct(struct sx_daemon *daemon)
{
    struct sx_acct_poller *poller = daemon->acct_poller;
    struct sx_error err;

    if (!poller)
        return INFINITY;

    double began = sx_clock_steady();
    int recovered = sx_acct_recover(daemon, &err);
    int scored = daemon->stopping ? 0 : sx_acct_score(daemon, &err);
    bool failed = recovered < 0 || scored < 0;

    if (failed && !daemon->stopping)
        sx_log("cannot score jobs, or catch up on them, for now: %s", err.text);
    if (failed)
        poller->last_failure = sx_clock_wall();
    if (recovered != 0 || scored != 0) {
        sx_daemon_lock(daemon);
        poller->fault = failed ? err : (struct sx_error){{0}};
        sx_daemon_unlock(daemon);
    }
    if (failed)
        poller->pause_s = INTERVAL_S + 1.5 * poller->pause_s;
    else
        poller->pause_s =
            (poller->sweep.from > 0 ? 0 : INTERVAL_S) + 4 * (sx_clock_steady() - began);
    return poller->pause_s = fmin(poller->pause_s, MAX_INTERVAL_S);
}

/* sacct waits for a quarter of an hour on a slurmdbd that hangs. */
static void kill_child(struct sx_daemon *daemon)
{
    pid_t child = daemon->acct_poller ? daemon->acct_poller->child : 0;

    if (child > 0)
        kill(child, SIGKILL);
}

static int open_poller(struct sx_daemon *daemon, struct sx_error *err)
{
    if (!daemon->config.accounting)
        return 0;

    struct sx_acct_poller *poller = daemon->acct_poller = calloc(1, sizeof(*poller));

    if (!poller)
        return sx_fail_memory(err);
    poller->opts = (struct sx_acct_read_opts){.lenient = true, .child = &poller->child};
    poller->last_failure = sx_clock_wall();
    return sx_scorer_init(&poller->scorer, daemon->config.model, err);
}

static void close_poller(struct sx_daemon *daemon)
{
    if (daemon->acct_poller)
        sx_scorer_clear(&daemon->acct_poller->scorer);
    free(daemon->acct_poller);
    daemon->acct_poller = NULL;
}

static void add_status(struct sx_rpc *rpc)
{
    const struct sx_acct_poller *poller = rpc->daemon->acct_poller;

    sx_json_set_number(rpc->answer, "recovered_runs", poller ? (double)poller->recovered : 0);
    if (poller && *poller->fault.text)
        sx_status_problem(rpc, "accounting", "jobs are neither scored nor caught up on for now",
                          poller->fault.text);
}

const struct sx_module sx_acct_module = {.open = open_poller,
                                         .close = close_poller,
                                         .status = add_status,
                                         .background = poll_sacct,
                                         .interrupt = kill_child};
