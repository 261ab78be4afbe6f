#include "plugins/common/daemon_conn.h"

#include <math.h>
#include <signal.h>
#include <unistd.h>

#include "common/clock.h"
#include "common/error.h"
#include "proto/wire.h"
#include "plugins/common/compat.h"

void sx_daemon_conn_init(struct sx_daemon_conn *link, const char *owner)
{
    struct sx_error err;

    *link = (struct sx_daemon_conn){.owner = owner, .fd = -1};
    if (sx_config_load(&link->config, NULL, &err) < 0)
        error("%s: %s", owner, err.text);
}

void sx_daemon_conn_close(struct sx_daemon_conn *link)
{
    if (link->fd >= 0)
        close(link->fd);
    link->fd = -1;
}

static void fail(struct sx_daemon_conn *link, const struct sx_error *err)
{
    if (!link->failing)
        info("%s: going on without sextantd (%s): %s", link->owner, link->config.socket, err->text);
    link->failing = true;
    sx_daemon_conn_close(link);
}

bool sx_daemon_conn_open(struct sx_daemon_conn *link)
{
    struct sx_error err;

    if (link->fd >= 0)
        return true;
    if ((link->fd = sx_wire_connect_local(link->config.socket, &err)) >= 0) {
        uid_t peer = sx_wire_local_peer(link->fd);

        if (peer != (uid_t)-1 &&
            (peer == 0 || peer == geteuid() || peer == sx_config_uid(link->config.user)))
            return true;
        sx_error_set(&err, EACCES, "the socket belongs to user %u, not to %s", peer,
                     link->config.user);
    }
    fail(link, &err);
    return false;
}

json_object *sx_daemon_conn_call(struct sx_daemon_conn *link, json_object *request, double seconds)
{
    double deadline = sx_clock_steady() + seconds;
    json_object *answer = NULL;
    struct sx_error err;

    /* The daemon may have closed an idle connection, or restarted: that deserves a second try. */
    for (int tries = link->fd >= 0 ? 2 : 1; !answer && tries > 0 && sx_daemon_conn_open(link);
         tries--) {
        if ((answer = sx_wire_call(link->fd, request, deadline, &err)))
            break;
        if (tries == 1 || (errno != EPIPE && errno != ECONNRESET)) {
            fail(link, &err);
            break;
        }
        sx_daemon_conn_close(link);
    }
    if (answer && link->failing)
        info("%s: sextantd answers", link->owner);
    link->failing = !answer;
    json_object_put(request);
    return answer;
}

bool sx_link_spawn(pthread_t *thread, void *(*run)(void *), const char *name)
{
    sigset_t all, before;

    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);

    bool started = pthread_create(thread, NULL, run, NULL) == 0;

    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (started)
        pthread_setname_np(*thread, name);
    else
        error("%s: cannot start a thread; going on without it", name);
    return started;
}

void sx_link_wait(pthread_cond_t *condition, pthread_mutex_t *mutex, double until)
{
    struct timespec then = {(time_t)until, (long)(1e9 * (until - floor(until)))};

    pthread_cond_clockwait(condition, mutex, CLOCK_MONOTONIC, &then);
}
