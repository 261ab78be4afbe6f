#ifndef SEXTANT_SEXTANTD_PEER_H
#define SEXTANT_SEXTANTD_PEER_H

#include "common/hashtab.h"
#include "common/token_bucket.h"
#include "sextantd/server.h"

enum sx_peer_role {
    SX_PEER_ANONYMOUS, /* a network address whose connections are not yet authenticated */
    SX_PEER_USER,
    SX_PEER_ADMIN,
    SX_PEER_CONTROLLER, /* all admins on the local socket */
};

/* doc/trust.md states these. */
struct sx_peer_limits {
    int connections, workers;
    size_t request_bytes, total_bytes;
    double idle_s, queue_s;
};

/* Whoever is at the other end of some connections, and what they use of the daemon. */
struct sx_peer {
    UT_hash_handle hh;
    char name[64];
    struct sx_server *server;
    enum sx_peer_role role;
    const struct sx_peer_limits *limits;
    struct sx_connection *connections, *memory_queue, *worker_queue; /* the oldest first */
    int connection_count, worker_count;
    size_t bytes;
    int open_requests;
    struct sx_token_bucket requests, cpu_s;
    struct event *timer;
};

/* Finds or adds the peer; on_timer gets it as its context. NULL means ENOMEM. */
struct sx_peer *sx_peer_get(struct sx_server *server, enum sx_peer_role role, const char *name,
                            event_callback_fn on_timer);
void sx_peer_destroy(struct sx_peer *peer);

/* The one with the most connections, other than slurmctld; or NULL. */
struct sx_peer *sx_peer_largest(const struct sx_server *server);

/* Adds to open_requests and takes a token. Returns NULL, or why a user may not have either. */
const char *sx_peer_open_request(struct sx_peer *peer);

/* Seconds until a user is out of debt for CPU time; and until nothing is lost by forgetting them.
 */
double sx_peer_debt_s(struct sx_peer *peer);
double sx_peer_expiry_s(struct sx_peer *peer);

#endif
