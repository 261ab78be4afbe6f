#include "sextantd/server.h"

#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>
#include <utlist.h>

#include "common/array.h"
#include "common/clock.h"
#include "common/wire.h"
#include "sextantd/session.h"

enum {
    MOST_CLIENTS = 512,
    MOST_LISTENERS = 8,
    STACK_BYTES = 1 << 20
};
#define CHORE_SECONDS 60

struct client {
    struct client *prev, *next;
    struct sx_daemon *daemon;
    pthread_t thread;
    int fd;
    bool local;
    atomic_bool done;
};

struct server {
    struct sx_daemon *daemon;
    struct pollfd polled[1 + MOST_LISTENERS]; /* the stop signal, the local socket, and TCP */
    int polled_count;
    struct client *clients;
    int remote_count;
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

static void *serve(void *context)
{
    struct client *client = context;

    sx_session_serve(client->daemon, client->fd, client->local);
    shutdown(client->fd, SHUT_RDWR);
    client->done = true;
    return NULL;
}

static void reap(struct server *server, bool all)
{
    struct client *client, *next;

    DL_FOREACH_SAFE (server->clients, client, next) {
        if (!all && !client->done)
            continue;
        shutdown(client->fd, SHUT_RDWR);
        pthread_join(client->thread, NULL);
        close(client->fd);
        server->remote_count -= !client->local;
        DL_DELETE(server->clients, client);
        free(client);
    }
}

/* TCP clients are limited in number, so that they cannot crowd out slurmctld. */
static void admit(struct server *server, int listener, bool local)
{
    int fd = accept4(listener, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);
    pthread_attr_t attributes;

    if (fd < 0) {
        usleep(10000); /* out of descriptors, perhaps: do not spin */
        return;
    }

    struct client *client =
        local || server->remote_count < MOST_CLIENTS ? malloc(sizeof(*client)) : NULL;

    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_BYTES);
    if (client)
        *client = (struct client){.daemon = server->daemon, .fd = fd, .local = local};
    if (client && pthread_create(&client->thread, &attributes, serve, client) == 0) {
        DL_APPEND(server->clients, client);
        server->remote_count += !local;
    } else {
        close(fd);
        free(client);
    }
    pthread_attr_destroy(&attributes);
}

int sx_server_run(struct sx_daemon *daemon, int stop_fd, void (*chore)(struct sx_daemon *),
                  struct sx_error *err)
{
    struct server server = {daemon, {{stop_fd, POLLIN}}, 1};
    int rc = listen_locally(&server, err) < 0 ? -1 : listen_remotely(&server, err);

    if (rc == 0)
        sx_log("ready, with %lld runs of history", (long long)daemon->runs);
    for (double due = 0; rc == 0 && !server.polled[0].revents;) {
        if (sx_clock_steady() >= due) {
            pthread_mutex_lock(&daemon->lock);
            chore(daemon);
            pthread_mutex_unlock(&daemon->lock);
            due = sx_clock_steady() + CHORE_SECONDS;
        }
        if (poll(server.polled, server.polled_count, 1000) < 0)
            continue;
        reap(&server, false);
        for (int i = 1; i < server.polled_count; i++)
            if (server.polled[i].revents)
                admit(&server, server.polled[i].fd, i == 1);
    }
    for (int i = 1; i < server.polled_count; i++)
        close(server.polled[i].fd);
    if (server.polled_count > 1)
        unlink(daemon->config.socket);
    reap(&server, true);
    return rc;
}
