#ifndef SEXTANT_PROTO_WIRE_H
#define SEXTANT_PROTO_WIRE_H

#include <sys/types.h>

#include "common/json.h"

/* Messages on a stream socket: four bytes of length, high byte first, and a JSON object.
 * Deadlines are on sx_clock_steady(), and no call outlasts its own. After a failure the stream
 * is out of step, and must be closed. */

enum {
    SX_PROTOCOL = 1,
    SX_MAX_GREETING_BYTES = 4096,
    SX_MAX_REQUEST_BYTES = 1 << 20,  /* from a user */
    SX_MAX_MESSAGE_BYTES = 64 << 20, /* from slurmctld or the daemon */
};

/* A new request of the given type. The caller owns it. */
json_object *sx_wire_request(const char *type);

/* Returns 0 or -1 (ETIMEDOUT, EPIPE and the like). */
int sx_wire_send(int fd, json_object *message, double deadline, struct sx_error *err);

/* The caller owns the result. NULL on failure (EMSGSIZE past the limit, ECONNRESET at the end). */
json_object *sx_wire_receive(int fd, size_t limit, double deadline, struct sx_error *err);

/* The same in three steps; the caller frees the text. If wary, a text is refused (EMSGSIZE) that
 * would take far more memory than its length. */
long sx_wire_receive_length(int fd, size_t limit, double deadline, struct sx_error *err);
char *sx_wire_receive_text(int fd, size_t length, double deadline, struct sx_error *err);
json_object *sx_wire_parse(const char *text, bool wary, struct sx_error *err);

/* Sends a request and receives its answer. An answer with an "error" fails with EREMOTE, and
 * leaves the stream usable. */
json_object *sx_wire_call(int fd, json_object *request, double deadline, struct sx_error *err);

/* These give a connected descriptor that does not block, or -1. */
int sx_wire_connect_local(const char *path, struct sx_error *err);
int sx_wire_connect(const char *host, int port, double deadline, struct sx_error *err);

/* The user at the other end of a local socket, as the kernel knows it; or -1, as on TCP. */
uid_t sx_wire_local_peer(int fd);

#endif
