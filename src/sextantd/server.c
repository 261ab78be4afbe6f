#include "sextantd/server.h"

#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include "common/array.h"
#include "common/clock.h"
#include "proto/wire.h"
#include "sextantd/quota.h"
#include "sextantd/session.h"

enum {
    MOST_SEATS = 8192,
    MOST_LISTENERS = 8
};

struct server {
    struct sx_daemon *daemon;
    struct pollfd polled[1 + MOST_LISTENERS]; /* the stop signal, the local socket, and TCP */
    int polled_count;
};

static int add_listener(struct server *server, const struct sockaddr *address, socklen_t size)
{
    int fd = socket(address->sa_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0), on = 1;

    if (fd < 0)
        return -1;
    setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &on, sizeof(on));
    setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &on, sizeof(on));
    if (address->sa_family == AF_INET6)
        setsockopt(fd, IPPROTO_IPV6, IPV6_V6ONLY, &on, sizeof(on));
    if (bind(fd, address, size) < 0 || listen(fd, SOMAXCONN) < 0) {
        int cause = errno;

        close(fd);
        errno = cause;
        return -1;
    }
    server->polled[server->polled_count++] = (struct pollfd){fd, POLLIN};
    return 0;
}

/* Anyone may connect: the kernel tells who it is. */
static int listen_locally(struct server *server, struct sx_error *err)
{
    const char *path = server->daemon->config.socket;
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    int rival = sx_wire_connect_local(path, NULL);
    struct stat leftover;

    if (rival >= 0) {
        close(rival);
        return sx_fail(err, EADDRINUSE, "another sextantd is listening on %s", path);
    }
    if (strlen(path) >= sizeof(address.sun_path))
        return sx_fail(err, ENAMETOOLONG, "the socket's path is over %zu bytes: %s",
                       sizeof(address.sun_path) - 1, path);
    memcpy(address.sun_path, path, strlen(path));
    if (lstat(path, &leftover) == 0 && S_ISSOCK(leftover.st_mode))
        unlink(path);
    if (add_listener(server, (struct sockaddr *)&address, sizeof(address)) < 0 ||
        chmod(path, 0666) < 0)
        return sx_fail(err, errno, "cannot listen on %s: %s", path, strerror(errno));
    return 0;
}

static int listen_remotely(struct server *server, struct sx_error *err)
{
    const struct sx_config *config = &server->daemon->config;
    const char *host = *config->listen ? config->listen : config->host;
    struct addrinfo wanted = {.ai_socktype = SOCK_STREAM}, *found;
    int before = server->polled_count, cause = 0;
    char service[16];

    snprintf(service, sizeof(service), "%d", (int)config->port);

    int code = getaddrinfo(host, service, &wanted, &found);

    if (code != 0)
        return sx_fail(err, EINVAL, "cannot listen on %s: %s", host, gai_strerror(code));
    for (struct addrinfo *at = found; at && server->polled_count <= MOST_LISTENERS;
         at = at->ai_next)
        if (add_listener(server, at->ai_addr, at->ai_addrlen) < 0)
            cause = errno;
    freeaddrinfo(found);
    if (server->polled_count == before)
        return sx_fail(err, cause, "cannot listen on %s:%s: %s", host, service, strerror(cause));
    return 0;
}

/* Half of the descriptors are left for slurmctld, the database and those who are leaving. */
static int count_seats(void)
{
    struct rlimit files = {0};

    getrlimit(RLIMIT_NOFILE, &files);
    files.rlim_cur = SX_MIN(files.rlim_max, 2 * MOST_SEATS);
    setrlimit(RLIMIT_NOFILE, &files);
    if (files.rlim_cur < 2 * MOST_SEATS)
        sx_log("the limit on open files leaves room for %d connections, not %d",
               (int)files.rlim_cur / 2, MOST_SEATS);
    return (int)files.rlim_cur / 2;
}

static void admit(struct sx_daemon *daemon, struct sx_seats *seats, int listener)
{
    int fd = accept4(listener, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);

    if (fd >= 0)
        sx_session_begin(daemon, seats, fd);
    else if (errno != EAGAIN && errno != ECONNABORTED)
        usleep(10000); /* out of descriptors, perhaps: do not spin */
}

int sx_server_run(struct sx_daemon *daemon, int stop_fd, struct sx_error *err)
{
    struct server server = {daemon, {{stop_fd, POLLIN}}, 1};
    struct sx_seats *seats = NULL;
    int rc = listen_locally(&server, err) < 0 ? -1 : listen_remotely(&server, err);

    daemon->listening_since = sx_clock_wall();
    if (rc == 0 && !(seats = sx_seats_create(count_seats(), sx_session_serve, daemon)))
        rc = sx_fail_memory(err);
    if (rc == 0) {
        sx_daemon_lock(daemon);
        sx_log("ready, with %lld runs of history", (long long)daemon->engine->runs);
        pthread_mutex_unlock(&daemon->lock);
    }
    while (rc == 0 && !server.polled[0].revents) {
        if (poll(server.polled, server.polled_count, -1) < 0)
            continue;
        for (int i = 1; i < server.polled_count; i++)
            if (server.polled[i].revents)
                admit(daemon, seats, server.polled[i].fd);
    }
    daemon->stopping = true;
    for (int i = 1; i < server.polled_count; i++)
        close(server.polled[i].fd);
    if (server.polled_count > 1)
        unlink(daemon->config.socket);
    sx_seats_destroy(seats);
    sx_quota_sweep(true);
    return rc;
}
