#include "config.h"

#include <argp.h>
#include <malloc.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "common/clock.h"
#include "common/limit.h"
#include "common/signals.h"
#include "plan/plan.h"
#include "proto/auth.h"
#include "proto/site.h"
#include "proto/slurm_conf.h"
#include "proto/voucher.h"
#include "sextantd/server.h"
#include "sextantd/startup.h"

const char *argp_program_version = "sextantd " PACKAGE_VERSION;

#define VOUCH_TIMEOUT_S 20 /* for the daemon to listen */

enum {
    VOUCH = 0x100
};

struct daemon_args {
    const char *path;
    bool vouch;
};

static error_t parse_option(int key, char *text, struct argp_state *state)
{
    struct daemon_args *arguments = state->input;

    if (key == 'f')
        arguments->path = text;
    else if (key == VOUCH)
        arguments->vouch = true;
    else
        return ARGP_ERR_UNKNOWN;
    return 0;
}

static void log_limit(const char *line)
{
    sx_log("%s", line);
}

/* Root signs as Slurm's user, whose credential is worth less. */
static int vouch(const char *path)
{
    double deadline = sx_clock_steady() + VOUCH_TIMEOUT_S;
    struct sx_config config;
    struct sx_error err;
    int fd = -1, rc = sx_config_load(&config, path, &err);

    sx_site_load(&config, false, NULL);
    if (rc == 0 && geteuid() == 0 && setuid(sx_config_uid(config.slurm_user)) < 0)
        rc = sx_fail(&err, errno, "cannot become Slurm's user, %s", config.slurm_user);
    while (rc == 0 && (fd = sx_auth_connect_local(&config, &err)) < 0 && errno != EACCES &&
           sx_clock_steady() < deadline)
        usleep(100000);
    if (fd >= 0 && sx_voucher_give(&config, fd, &err) == 0)
        return EXIT_SUCCESS;
    sx_log("cannot vouch for the daemon at %s: %s", config.socket, err.text);
    return EXIT_FAILURE;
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
    return sx_signals_catch(&signals);
}

int main(int argc, char **argv)
{
    static const struct argp_option options[] = {
        {"config", 'f', "FILE", 0, "Read this file in place of sextant.conf"},
        {"vouch", VOUCH, NULL, 0,
         "As root, vouch to other hosts for the daemon that runs, and exit"},
        {0},
    };
    static const struct argp parser = {
        options, parse_option, NULL,
        "Sextant's daemon: keeps a Slurm cluster's history, learns from it, and plans pipelines. "
        "It stays in the foreground, and logs to stderr."};
    static struct sx_daemon daemon = {.lock = PTHREAD_MUTEX_INITIALIZER, .state_lock_fd = -1};
    const struct sx_config_extras extras = {.algorithms = sx_algorithm_names,
                                            SX_TYPE_CONFIG_EXTRAS(&daemon.type_config)};
    struct daemon_args arguments = {0};
    struct sx_error err;

    argp_err_exit_status = 2;
    argp_parse(&parser, argc, argv, 0, NULL, &arguments);
    sx_slurm_conf_extend_path();
    if (arguments.vouch)
        return vouch(arguments.path);
    umask(077);
    /* Otherwise each worker may keep the memory of its largest request. */
    mallopt(M_ARENA_MAX, 2);
    setvbuf(stderr, NULL, _IOLBF, 0);
    sx_limits_set_log(log_limit);
    daemon.started = sx_clock_wall();

    int stop_fd = catch_signals(),
        rc = sx_config_load_all(&daemon.config, arguments.path, &extras, &err);

    sx_site_load(&daemon.config, false, &daemon.host_fault);
    daemon.slurm_uid = sx_config_uid(daemon.config.slurm_user);
    if (rc == 0)
        rc = sx_daemon_load(&daemon, &err);
    if (rc == 0)
        rc = sx_server_run(&daemon, stop_fd, &err);
    sx_log("%s", rc == 0 ? "stopped" : err.text);
    sx_daemon_unload(&daemon);
    sx_type_config_clear(&daemon.type_config);
    return rc == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
