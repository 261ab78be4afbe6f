#include "config.h"

#include <argp.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/signalfd.h>
#include <sys/stat.h>

#include "common/array.h"
#include "common/clock.h"
#include "sextantd/bookkeeper.h"
#include "sextantd/history.h"
#include "sextantd/inputs.h"
#include "sextantd/server.h"
#include "sextantd/stages.h"

const char *argp_program_version = "sextantd " PACKAGE_VERSION;

const struct sx_part *const sx_parts[] = {&sx_nodes_part,  &sx_usage_part,   &sx_gains_part,
                                          &sx_advice_part, &sx_balance_part, NULL};

static error_t parse_option(int key, char *text, struct argp_state *state)
{
    if (key != 'f')
        return ARGP_ERR_UNKNOWN;
    *(const char **)state->input = text;
    return 0;
}

static const struct sx_sizes *sizes_of(void *daemon, const struct sx_job *job)
{
    return sx_inputs_find(daemon, job->uid, job->traits.inputs);
}

static int open_state(struct sx_daemon *daemon, struct sx_error *err)
{
    char path[SX_CONFIG_TEXT + 16];

    snprintf(path, sizeof(path), "%s/sextant.db", daemon->config.state_dir);
    if (mkdir(daemon->config.state_dir, 0700) < 0 && errno != EEXIST)
        return sx_fail(err, errno, "cannot create %s: %s", daemon->config.state_dir,
                       strerror(errno));
    if (!(daemon->model = sx_model_create()))
        return sx_fail_memory(err);
    daemon->knowledge = (struct sx_knowledge){daemon->model, sizes_of, daemon};
    if (!(daemon->store = sx_store_open(path, err)))
        return -1;
    /* The history is learned by node type, so the nodes' part comes before it. */
    for (int i = 0; sx_parts[i]; i++)
        if ((sx_parts[i]->open && sx_parts[i]->open(daemon, err) < 0) ||
            (sx_parts[i] == &sx_nodes_part && sx_history_load(daemon, err) < 0))
            return -1;
    return 0;
}

static void close_state(struct sx_daemon *daemon)
{
    for (int i = SX_COUNT(sx_parts) - 2; i >= 0; i--)
        if (sx_parts[i]->close)
            sx_parts[i]->close(daemon);
    sx_pipelines_clear(&daemon->pipelines);
    sx_snapshot_clear(&daemon->snapshot);
    sx_memory_clear(&daemon->memory);
    sx_stages_clear(daemon);
    sx_inputs_sweep(daemon, true);
    sx_model_destroy(daemon->model);
    sx_store_close(daemon->store);
}

static void chore(struct sx_daemon *daemon)
{
    struct sx_error err;

    if (sx_history_age(daemon, &err) < 0)
        sx_log("%s", err.text);
    for (int i = 0; sx_parts[i]; i++)
        if (sx_parts[i]->chore && sx_parts[i]->chore(daemon, &err) < 0)
            sx_log("%s", err.text);
}

/* A descriptor that becomes readable when the daemon is told to stop. */
static int catch_signals(void)
{
    sigset_t signals;

    signal(SIGPIPE, SIG_IGN);
    signal(SIGHUP, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    sigemptyset(&signals);
    sigaddset(&signals, SIGINT);
    sigaddset(&signals, SIGTERM);
    sigprocmask(SIG_BLOCK, &signals, NULL);
    return signalfd(-1, &signals, SFD_CLOEXEC);
}

int main(int argc, char **argv)
{
    static const struct argp_option options[] = {
        {"config", 'f', "FILE", 0, "Read this file in place of sextant.conf"},
        {0},
    };
    static const struct argp parser = {
        options, parse_option, NULL,
        "Sextant's daemon: keeps a Slurm cluster's history, learns from it, and plans pipelines. "
        "It stays in the foreground, and logs to stderr."};
    static struct sx_daemon daemon = {.lock = PTHREAD_MUTEX_INITIALIZER};
    struct sx_bookkeeper *keeper = NULL;
    const char *path = NULL;
    struct sx_error err;

    argp_err_exit_status = 2;
    argp_parse(&parser, argc, argv, 0, NULL, &path);
    umask(077);
    setvbuf(stderr, NULL, _IOLBF, 0);
    daemon.started = sx_clock_wall();

    int stop_fd = catch_signals(), rc = sx_config_load(&daemon.config, path, &err);

    daemon.slurm_uid = sx_config_uid(daemon.config.slurm_user);
    if (rc == 0)
        rc = open_state(&daemon, &err);
    if (rc == 0 && daemon.config.accounting && !(keeper = sx_bookkeeper_start(&daemon, &err)))
        rc = -1;
    if (rc == 0)
        rc = sx_server_run(&daemon, stop_fd, chore, &err);
    sx_bookkeeper_stop(keeper);
    sx_log("%s", rc == 0 ? "stopped" : err.text);
    close_state(&daemon);
    return rc == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
