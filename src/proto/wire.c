#include "proto/wire.h"

#include <arpa/inet.h>
#include <math.h>
#include <netdb.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "common/clock.h"
#include "common/error.h"

enum {
    SOCKET_TYPE = SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC
};

json_object *sx_wire_request(const char *type)
{
    json_object *request = json_object_new_object();

    sx_json_set_number(request, "protocol", SX_PROTOCOL);
    sx_json_set_string(request, "type", type);
    return request;
}

static int await(int fd, short events, double deadline)
{
    struct pollfd poller = {fd, events};

    for (double left; (left = deadline - sx_clock_steady()) > 0;) {
        int ready = poll(&poller, 1, (int)ceil(fmin(left, 3600) * 1000));

        if (ready > 0 || (ready < 0 && errno != EINTR))
            return ready > 0 ? 0 : -1;
    }
    errno = ETIMEDOUT;
    return -1;
}

static int transfer(int fd, char *bytes, size_t size, bool sending, int flags, double deadline,
                    struct sx_error *err)
{
    while (size > 0) {
        ssize_t moved = sending ? send(fd, bytes, size, flags | MSG_NOSIGNAL | MSG_DONTWAIT)
                                : recv(fd, bytes, size, MSG_DONTWAIT);

        if (moved == 0)
            return sx_fail(err, ECONNRESET, "the connection was closed");
        if (moved > 0) {
            bytes += moved;
            size -= moved;
        } else if ((errno != EAGAIN && errno != EINTR) ||
                   await(fd, sending ? POLLOUT : POLLIN, deadline) < 0) {
            return sx_fail(err, errno, "%s", strerror(errno));
        }
    }
    return 0;
}

int sx_wire_send(int fd, json_object *message, double deadline, struct sx_error *err)
{
    const char *text = sx_json_text(message);

    if (!text)
        return sx_fail_memory(err);

    size_t length = strlen(text);
    uint32_t header = htonl((uint32_t)length);

    if (length > SX_MAX_MESSAGE_BYTES)
        return sx_fail(err, EMSGSIZE, "a message of %zu bytes is over the limit", length);
    if (transfer(fd, (char *)&header, sizeof(header), true, MSG_MORE, deadline, err) < 0)
        return -1;
    return transfer(fd, (char *)text, length, true, 0, deadline, err);
}

long sx_wire_receive_length(int fd, size_t limit, double deadline, struct sx_error *err)
{
    uint32_t header;

    if (transfer(fd, (char *)&header, sizeof(header), false, 0, deadline, err) < 0)
        return -1;
    if (ntohl(header) > limit)
        return sx_fail(err, EMSGSIZE, "a message of %u bytes is over the limit of %zu",
                       ntohl(header), limit);
    return ntohl(header);
}

char *sx_wire_receive_text(int fd, size_t length, double deadline, struct sx_error *err)
{
    char *text = calloc(length + 1, 1);

    if ((text ? transfer(fd, text, length, false, 0, deadline, err) : sx_fail_memory(err)) == 0)
        return text;
    free(text);
    return NULL;
}

/* json-c takes most of a kilobyte for an object, however empty. */
static bool too_dense(const char *text)
{
    size_t objects = 0, length = strlen(text);
    char quote = 0;

    for (size_t i = 0; i < length; i++) {
        /* json-c reads comments, in which a quotation mark would mislead this count. */
        if (!quote && text[i] == '/')
            return true;
        if (quote && text[i] == '\\')
            i++;
        else if (quote ? text[i] == quote : text[i] == '"' || text[i] == '\'')
            quote = (char)(quote ? 0 : text[i]);
        else
            objects += !quote && text[i] == '{';
    }
    return objects > 16 + length / 16;
}

json_object *sx_wire_parse(const char *text, bool wary, struct sx_error *err)
{
    if (wary && too_dense(text)) {
        sx_error_set(err, EMSGSIZE, "a request has a comment, or over one object in 16 bytes");
        return NULL;
    }

    /* Job names are any bytes, so the text is not held to be UTF-8. */
    json_object *message = json_tokener_parse(text);

    if (json_object_is_type(message, json_type_object))
        return message;
    json_object_put(message);
    sx_error_set(err, EBADMSG, "a message is not a JSON object");
    return NULL;
}

json_object *sx_wire_receive(int fd, size_t limit, double deadline, struct sx_error *err)
{
    long length = sx_wire_receive_length(fd, limit, deadline, err);
    char *text = length < 0 ? NULL : sx_wire_receive_text(fd, length, deadline, err);
    json_object *message = text ? sx_wire_parse(text, false, err) : NULL;

    free(text);
    return message;
}

json_object *sx_wire_call(int fd, json_object *request, double deadline, struct sx_error *err)
{
    json_object *answer = sx_wire_send(fd, request, deadline, err) < 0
                              ? NULL
                              : sx_wire_receive(fd, SX_MAX_MESSAGE_BYTES, deadline, err);
    const char *refusal = sx_json_string(answer, "error", NULL);

    if (!refusal)
        return answer;
    sx_error_set(err, EREMOTE, "%s", refusal);
    json_object_put(answer);
    errno = EREMOTE;
    return NULL;
}

static int give_up(int fd, int cause, struct sx_error *err)
{
    if (fd >= 0)
        close(fd);
    return sx_fail(err, cause, "%s", strerror(cause));
}

int sx_wire_connect_local(const char *path, struct sx_error *err)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};

    if (strlen(path) >= sizeof(address.sun_path))
        return give_up(-1, ENAMETOOLONG, err);
    memcpy(address.sun_path, path, strlen(path));

    int fd = socket(AF_UNIX, SOCKET_TYPE, 0);

    if (fd < 0 || connect(fd, (struct sockaddr *)&address, sizeof(address)) < 0)
        return give_up(fd, errno, err);
    return fd;
}

static int connect_to(const struct addrinfo *address, double deadline, struct sx_error *err)
{
    int fd = socket(address->ai_family, SOCKET_TYPE, 0), outcome = 0;
    socklen_t size = sizeof(outcome);

    if (fd < 0 ||
        (connect(fd, address->ai_addr, address->ai_addrlen) < 0 && errno != EINPROGRESS) ||
        await(fd, POLLOUT, deadline) < 0 ||
        getsockopt(fd, SOL_SOCKET, SO_ERROR, &outcome, &size) < 0)
        return give_up(fd, errno, err);
    setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    return outcome ? give_up(fd, outcome, err) : fd;
}

int sx_wire_connect(const char *host, int port, double deadline, struct sx_error *err)
{
    struct addrinfo wanted = {.ai_socktype = SOCK_STREAM}, *found;
    char service[16];
    int fd = -1;

    snprintf(service, sizeof(service), "%d", port);

    int code = getaddrinfo(host, service, &wanted, &found);

    if (code != 0)
        return sx_fail(err, EHOSTUNREACH, "%s", gai_strerror(code));
    for (const struct addrinfo *address = found; address && fd < 0; address = address->ai_next)
        fd = connect_to(address, deadline, err);
    freeaddrinfo(found);
    return fd;
}

uid_t sx_wire_local_peer(int fd)
{
    struct ucred peer;
    int domain = 0;
    socklen_t size = sizeof(domain);

    if (getsockopt(fd, SOL_SOCKET, SO_DOMAIN, &domain, &size) < 0 || domain != AF_UNIX)
        return (uid_t)-1;
    size = sizeof(peer);
    return getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 ? peer.uid : (uid_t)-1;
}
