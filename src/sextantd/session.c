#include "sextantd/session.h"

#include <netdb.h>
#include <semaphore.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

#include "common/auth.h"
#include "common/clock.h"
#include "common/units.h"
#include "common/wire.h"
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

static struct sx_label user_label(uid_t uid)
{
    struct sx_label label;

    snprintf(label.text, sizeof(label.text), "user %u", uid);
    return label;
}

void sx_session_begin(struct sx_daemon *daemon, struct sx_seats *seats, int fd)
{
    struct sockaddr_storage address;
    socklen_t size = sizeof(address);
    uid_t uid = sx_wire_local_peer(fd);
    struct sx_label holder = user_label(uid);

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
static int check_greeting(struct sx_call *call, const char *text, json_object **answer)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    struct timespec deadline = {(time_t)(sx_clock_wall() + GREETING_TIME)};

    pthread_once(&once, open_munged);
    if (sem_timedwait(&munged, &deadline) < 0) {
        sx_error_set(&call->err, EBUSY, "sextantd is busy, or its munged does not answer");
        *answer = refusal(&call->err);
        return -1;
    }

    json_object *greeting = sx_wire_parse(text, true, &call->err);

    if (greeting && !call->daemon->stopping)
        *answer = sx_auth_answer(&call->daemon->config, greeting, call->daemon->listening,
                                 &call->uid, &call->err);

    int rc = *answer ? 0 : -1;

    sem_post(&munged);
    if (greeting && !*answer)
        *answer = refusal(&call->err);
    json_object_put(greeting);
    return rc;
}

static int authenticate(struct sx_call *call, int fd)
{
    static atomic_long logged;
    double deadline = sx_clock_steady() + GREETING_TIME;
    long length = sx_wire_receive_length(fd, SX_MAX_GREETING, deadline, &call->err);
    char *text = length < 0 ? NULL : sx_wire_receive_text(fd, length, deadline, &call->err);
    json_object *answer = NULL;
    int rc = text ? check_greeting(call, text, &answer) : -1;
    long period = 1 + (long)sx_clock_steady() / LOG_GAP;

    free(text);
    if (rc < 0 && atomic_exchange(&logged, period) != period)
        sx_log("refused a connection: %s", call->err.text);
    call->daemon->refused_connections += rc < 0;
    return answer && reply(fd, answer) == 0 ? rc : -1;
}

/* Frees the request. The caller owns the answer. */
static json_object *answer_to(struct sx_call *call)
{
    struct sx_daemon *daemon = call->daemon;
    const struct sx_route *route = sx_routes_find(call);
    int rc = route ? sx_quota_enter(call, route->frequent) : -1;

    daemon->requests++;
    daemon->refused_requests += rc < 0;
    call->answer = NULL;
    if (rc == 0) {
        call->answer = json_object_new_object();
        daemon->heard = route->sender == SX_CONTROLLER ? sx_clock_wall() : daemon->heard;
        rc = route->handle(call);
        /* Under the lock, as the handler may have kept a reference. */
        json_object_put(call->request);
        sx_call_unlock(call);
    } else {
        json_object_put(call->request);
    }
    if (rc >= 0)
        return call->answer;
    if (call->controller)
        sx_log("%s", call->err.text);
    json_object_put(call->answer);
    return refusal(&call->err);
}

/* Answers one request. Returns 0, or -1 if the connection is of no more use. */
static int exchange(struct sx_call *call, int fd)
{
    long length = sx_wire_receive_length(fd, call->controller ? SX_MAX_MESSAGE : SX_MAX_REQUEST,
                                         sx_clock_steady() + IDLE_TIME, NULL);

    if (length < 0)
        return -1;
    sx_quota_reserve(call, length);

    char *text = sx_wire_receive_text(fd, length, sx_clock_steady() + TRANSFER_TIME, NULL);
    int rc = -1;

    call->request = text ? sx_wire_parse(text, !call->admin, &call->err) : NULL;

    bool too_dense = text && !call->request && errno == EMSGSIZE;

    free(text);
    if (call->request || too_dense)
        rc = reply(fd, too_dense ? refusal(&call->err) : answer_to(call));
    sx_quota_release(call, length);
    return rc;
}

void sx_session_serve(struct sx_seat *seat, int fd, void *daemon)
{
    struct sx_call call = {daemon, sx_wire_local_peer(fd)};
    bool local = call.uid != (uid_t)-1;

    if (!local && authenticate(&call, fd) < 0)
        return;
    call.admin = is_admin(daemon, call.uid);
    call.controller = local && call.admin;
    if (call.controller)
        call.daemon->reports_may_be_lost = true;
    sx_seat_transfer(seat, user_label(call.uid).text);
    if (sx_quota_open(&call) < 0) {
        call.daemon->refused_connections++;
        reply(fd, refusal(&call.err));
        return;
    }
    while (!call.daemon->stopping && exchange(&call, fd) == 0)
        ;
    sx_quota_close(&call);
}
