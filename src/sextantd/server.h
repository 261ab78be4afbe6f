#ifndef SEXTANT_SEXTANTD_SERVER_H
#define SEXTANT_SEXTANTD_SERVER_H

#include <event2/event.h>

#include "common/thread_pool.h"
#include "sextantd/daemon.h"

/* The event loop's state. Only the main thread uses it, and that thread never blocks and never
 * takes the daemon's lock. A worker reports that it is done by activating an event. */
struct sx_server {
    struct sx_daemon *daemon;
    struct event_base *base;
    struct sx_thread_pool *munge_pool, *request_pool, *controller_pool;
    struct sx_peer *peers; /* a hash table */
    int connection_count, max_connections;
    struct sx_connection *deferred; /* see sx_rpc_defer() */
    int64_t controller_answers;
};

/* Serves until stop_fd is readable, then sets daemon->stopping, waits for the workers and returns
 * 0. Returns -1 if it cannot start. */
int sx_server_run(struct sx_daemon *daemon, int stop_fd, struct sx_error *err);

/* Makes an event pending for at most that long, which may be INFINITY. */
void sx_server_add_event(struct event *event, double timeout_s);

#endif
