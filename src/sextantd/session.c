#include "sextantd/session.h"

#include <netdb.h>
#include <semaphore.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

#include "proto/auth.h"
#include "common/clock.h"
#include "common/units.h"
#include "proto/wire.h"
#include "sextantd/quota.h"
#include "sextantd/routes.h"

/* Seconds. */
#define GREETING_TIME 5.0
#define IDLE_TIME 300.0
#define TRANSFER_TIME 10.0 /* for the rest of a request, or for an answer */
#define LOG_GAP 60         /* between lines about peers that were not authenticated */

/* munged serves Slurm too, so a crowd of greetings must not all wait there. */
enum {
    MOST_AT_MUNGED = 2
};
static sem_t munged;

static void open_munged(void)
{
    sem_init(&munged, 0, MOST_AT_MUNGED);
}

static bool is_admin(const struct sx_daemon *daemon, uid_t uid)
{
    return uid == 0 || uid == geteuid() || uid == daemon->slurm_uid;
}

static struct sx_shortstr user_label(uid_t uid)
{
    struct sx_shortstr label;

    snprintf(label.text, sizeof(label.text), "user %u", uid);
    return label;
}

void sx_session_begin(struct sx_daemon *daemon, struct sx_seats *seats, int fd)
{
    struct sockaddr_storage address;
    socklen_t size = sizeof(address);
    uid_t uid = sx_wire_local_peer(fd);
    struct sx_shortstr holder = user_label(uid);

    if (uid == (uid_t)-1 && getpeername(fd, (struct sockaddr *)&address, &size) == 0)
        getnameinfo((struct sockaddr *)&address, size, holder.text, sizeof(holder.text), NULL, 0,
                    NI_NUMERICHOST);
    if (!sx_seats_admit(seats, fd, uid != (uid_t)-1 && is_admin(daemon, uid) ? NULL : holder.text))
        daemon->refused_connections++;
}

static json_object *refusal(const struct sx_error *err)
{
    json_object *answer = json_object_new_object();

    sx_json_set_string(answer, "error", err->text);
    return answer;
}

/* Frees the answer. */
static int reply(int fd, json_object *answer)
{
    int rc = sx_wire_send(fd, answer, sx_clock_steady() + TRANSFER_TIME, NULL);

    json_object_put(answer);
    return rc;
}

/* Parses a greeting, and checks it. The answer stays NULL if it is not JSON. */
static int check_greeting(struct sx_rpc *rpc, const char *text, json_object **answer)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    struct timespec deadline = {(time_t)(sx_clock_wall() + GREETING_TIME)};

    pthread_once(&once, open_munged);
    if (sem_timedwait(&munged, &deadline) < 0) {
        sx_error_set(&rpc->err, EBUSY, "sextantd is busy, or its munged does not answer");
        *answer = refusal(&rpc->err);
        return -1;
    }

    json_object *greeting = sx_wire_parse(text, true, &rpc->err);

    if (greeting && !rpc->daemon->stopping)
        *answer = sx_auth_answer(&rpc->daemon->config, greeting, rpc->daemon->listening_since,
                                 &rpc->uid, &rpc->err);

    int rc = *answer ? 0 : -1;

    sem_post(&munged);
    if (greeting && !*answer)
        *answer = refusal(&rpc->err);
    json_object_put(greeting);
    return rc;
}

static int authenticate(struct sx_rpc *rpc, int fd)
{
    static atomic_long logged;
    double deadline = sx_clock_steady() + GREETING_TIME;
    long length = sx_wire_receive_length(fd, SX_MAX_GREETING_BYTES, deadline, &rpc->err);
    char *text = length < 0 ? NULL : sx_wire_receive_text(fd, length, deadline, &rpc->err);
    json_object *answer = NULL;
    int rc = text ? check_greeting(rpc, text, &answer) : -1;
    long period = 1 + (long)sx_clock_steady() / LOG_GAP;

    free(text);
    if (rc < 0 && atomic_exchange(&logged, period) != period)
        sx_log("refused a connection: %s", rpc->err.text);
    rpc->daemon->refused_connections += rc < 0;
    return answer && reply(fd, answer) == 0 ? rc : -1;
}

/* Frees the request. The caller owns the answer. */
static json_object *answer_to(struct sx_rpc *rpc)
{
    struct sx_daemon *daemon = rpc->daemon;
    const struct sx_route *route = sx_routes_find(rpc);
    int rc = route ? sx_quota_enter(rpc, route->frequent) : -1;

    daemon->requests++;
    daemon->refused_requests += rc < 0;
    rpc->answer = NULL;
    if (rc == 0) {
        rpc->answer = json_object_new_object();
        daemon->last_contact =
            route->sender == SX_CONTROLLER ? sx_clock_wall() : daemon->last_contact;
        rc = route->handle(rpc);
        /* Under the lock, as the handler may have kept a reference. */
        json_object_put(rpc->request);
        sx_rpc_unlock(rpc);
    } else {
        json_object_put(rpc->request);
    }
    if (rc >= 0)
        return rpc->answer;
    if (rpc->controller)
        sx_log("%s", rpc->err.text);
    json_object_put(rpc->answer);
    return refusal(&rpc->err);
}

/* Answers one request. Returns 0, or -1 if the connection is of no more use. */
static int exchange(struct sx_rpc *rpc, int fd)
{
    long length =
        sx_wire_receive_length(fd, rpc->controller ? SX_MAX_MESSAGE_BYTES : SX_MAX_REQUEST_BYTES,
                               sx_clock_steady() + IDLE_TIME, NULL);

    if (length < 0)
        return -1;
    sx_quota_reserve(rpc, length);

    char *text = sx_wire_receive_text(fd, length, sx_clock_steady() + TRANSFER_TIME, NULL);
    int rc = -1;

    rpc->request = text ? sx_wire_parse(text, !rpc->admin, &rpc->err) : NULL;

    bool too_dense = text && !rpc->request && errno == EMSGSIZE;

    free(text);
    if (rpc->request || too_dense)
        rc = reply(fd, too_dense ? refusal(&rpc->err) : answer_to(rpc));
    sx_quota_release(rpc, length);
    return rc;
}

void sx_session_serve(struct sx_seat *seat, int fd, void *daemon)
{
    struct sx_rpc rpc = {daemon, sx_wire_local_peer(fd)};
    bool local = rpc.uid != (uid_t)-1;

    if (!local && authenticate(&rpc, fd) < 0)
        return;
    rpc.admin = is_admin(daemon, rpc.uid);
    rpc.controller = local && rpc.admin;
    if (rpc.controller)
        rpc.daemon->reports_may_be_lost = true;
    sx_seat_transfer(seat, user_label(rpc.uid).text);
    if (sx_quota_open(&rpc) < 0) {
        rpc.daemon->refused_connections++;
        reply(fd, refusal(&rpc.err));
        return;
    }
    while (!rpc.daemon->stopping && exchange(&rpc, fd) == 0)
        ;
    sx_quota_close(&rpc);
}
