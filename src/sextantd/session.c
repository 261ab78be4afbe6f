#include "sextantd/session.h"

#include <math.h>
#include <string.h>
#include <unistd.h>

#include "common/array.h"
#include "common/auth.h"
#include "common/clock.h"
#include "common/table.h"
#include "common/wire.h"

/* Seconds. */
#define GREETING_TIME 3.0
#define IDLE_TIME 300.0
#define SEND_TIME 10.0

/* For each user: connections at once, and requests a second with the burst that may exceed it. */
enum {
    MOST_CONNECTIONS = 16,
    RATE = 20,
    BURST = 100
};

static const struct sx_route core_routes[] = {
    {"snapshot", SX_CONTROLLER, sx_handle_snapshot},
    {"reports", SX_CONTROLLER, sx_handle_reports},
    {"import", SX_ADMIN, sx_handle_import},
    {"eta", SX_ANY_USER, sx_handle_eta},
    {"gantt", SX_ANY_USER, sx_handle_gantt},
    {"status", SX_ANY_USER, sx_handle_status},
    {0},
};

static const struct sx_route *find_in(const struct sx_route *route, const char *type)
{
    while (route && route->type && strcmp(route->type, type) != 0)
        route++;
    return route && route->type ? route : NULL;
}

static const struct sx_route *find_route(const char *type)
{
    const struct sx_route *route = find_in(core_routes, type);

    for (int i = 0; !route && sx_parts[i]; i++)
        route = find_in(sx_parts[i]->routes, type);
    return route;
}

/* Guarded by the daemon's lock. */
static struct account {
    UT_hash_handle hh;
    uid_t uid;
    int connections;
    double credit, updated;
} * accounts;

static struct account *open_account(uid_t uid)
{
    struct account *account;
    double now = sx_clock_steady();

    SX_TABLE_SWEEP(accounts, idle,
                   idle->connections > 0 || now - idle->updated < (double)BURST / RATE, free);
    HASH_FIND(hh, accounts, &uid, sizeof(uid), account);
    if (!account && (account = calloc(1, sizeof(*account)))) {
        *account = (struct account){.uid = uid, .credit = BURST, .updated = now};
        HASH_ADD(hh, accounts, uid, sizeof(uid), account);
        if (!SX_TABLE_ADDED(account)) {
            free(account);
            return NULL;
        }
    }
    if (account)
        account->connections++;
    return account;
}

static int charge(struct account *account, struct sx_error *err)
{
    double now = sx_clock_steady();

    account->credit = fmin(account->credit + RATE * (now - account->updated), BURST);
    account->updated = now;
    if (account->credit < 1)
        return sx_fail(err, EBUSY, "you have sent more than %d requests a second", RATE);
    account->credit--;
    return 0;
}

static int route(struct sx_call *call, struct account *account, bool controller)
{
    const char *type = sx_json_string(call->request, "type", "");

    if (!call->admin && charge(account, &call->err) < 0)
        return -1;
    if (sx_json_number(call->request, "protocol", 0) != SX_PROTOCOL)
        return sx_fail(&call->err, EPROTO, "this sextantd speaks protocol %d", SX_PROTOCOL);

    const struct sx_route *found = find_route(type);

    if (!found)
        return sx_fail(&call->err, ENOSYS, "this sextantd knows no request '%.40s'", type);
    if (found->sender == SX_CONTROLLER && !controller)
        return sx_fail(&call->err, EACCES, "only slurmctld may send '%s'", type);
    if (found->sender == SX_ADMIN && !call->admin)
        return sx_fail(&call->err, EACCES, "only root, Slurm's user and sextantd's may %s", type);
    return found->handle(call);
}

static void converse(struct sx_call *call, int fd, struct account *account, bool controller)
{
    struct sx_daemon *daemon = call->daemon;
    size_t limit = controller ? SX_MAX_MESSAGE : SX_MAX_REQUEST;
    int rc = 0;

    while (rc == 0 &&
           (call->request = sx_wire_receive(fd, limit, sx_clock_steady() + IDLE_TIME, NULL))) {
        call->answer = json_object_new_object();
        pthread_mutex_lock(&daemon->lock);
        if (route(call, account, controller) < 0) {
            json_object_put(call->answer);
            call->answer = json_object_new_object();
            sx_json_set_string(call->answer, "error", call->err.text);
            if (controller)
                sx_log("%s", call->err.text);
        }
        /* Under the lock, as a handler may have kept a reference. */
        json_object_put(call->request);
        pthread_mutex_unlock(&daemon->lock);
        rc = sx_wire_send(fd, call->answer, sx_clock_steady() + SEND_TIME, NULL);
        json_object_put(call->answer);
    }
}

void sx_session_serve(struct sx_daemon *daemon, int fd, bool local)
{
    struct sx_call call = {daemon, local ? sx_wire_local_peer(fd) : (uid_t)-1};

    if (!local && sx_auth_accept(&daemon->config, fd, sx_clock_steady() + GREETING_TIME, &call.uid,
                                 &call.err) < 0) {
        sx_log("refused a connection: %s", call.err.text);
        return;
    }
    if (call.uid == (uid_t)-1)
        return;
    call.admin = call.uid == 0 || call.uid == geteuid() || call.uid == daemon->slurm_uid;
    pthread_mutex_lock(&daemon->lock);

    struct account *account = open_account(call.uid);
    bool controller = local && call.admin;
    bool admitted = account && (controller || account->connections <= MOST_CONNECTIONS);

    pthread_mutex_unlock(&daemon->lock);
    if (admitted) {
        converse(&call, fd, account, controller);
    } else {
        json_object *refusal = json_object_new_object();

        sx_json_set_string(refusal, "error", "you have too many connections to sextantd");
        sx_wire_send(fd, refusal, sx_clock_steady() + GREETING_TIME, NULL);
        json_object_put(refusal);
    }
    pthread_mutex_lock(&daemon->lock);
    if (account)
        account->connections--;
    pthread_mutex_unlock(&daemon->lock);
}
