#include "sextantd/quota.h"

#include <math.h>
#include <unistd.h>

#include "common/clock.h"
#include "common/hashtab.h"
#include "proto/wire.h"

enum {
    MOST_CONNECTIONS = 5000,
    USER_BYTES = 2 * SX_MAX_REQUEST_BYTES,
    ADMIN_BYTES = 16 * SX_MAX_REQUEST_BYTES,
    /* Of requests that are not frequent: at once, a second, and in a burst. */
    MOST_IN_HAND = 16,
    RATE = 20,
    BURST = 100,
};

/* A user's share of one CPU, and the seconds of it that can be saved up. */
#define SHARE 0.25
#define SAVINGS 2.0
#define PATIENCE 10.0 /* seconds in the queue */

struct sx_quota {
    UT_hash_handle hh;
    uid_t uid;
    /* A user's threads queue at these, so that only the first waits for room or for the lock. */
    pthread_mutex_t entry, turn;
    pthread_cond_t room;
    int connections, in_hand;
    size_t bytes;
    struct sx_token_bucket requests, seconds;
};

static pthread_mutex_t books = PTHREAD_MUTEX_INITIALIZER; /* guards the quotas and their figures */
static struct sx_quota *quotas;

/* Only the holder of the door waits for the daemon's lock, and it lets slurmctld go first. */
static pthread_mutex_t door = PTHREAD_MUTEX_INITIALIZER;
static atomic_int controllers_waiting;

static struct sx_quota *refill(struct sx_quota *quota)
{
    double now = sx_clock_steady();

    sx_token_bucket_refill(&quota->requests, now);
    sx_token_bucket_refill(&quota->seconds, now);
    return quota;
}

/* Charges the user with what this thread has used since it last did. Returns what is left. */
static double settle(struct sx_rpc *rpc)
{
    double used = sx_clock_read(CLOCK_THREAD_CPUTIME_ID);

    if (!rpc->quota || rpc->admin)
        return SAVINGS;
    pthread_mutex_lock(&books);

    double left = refill(rpc->quota)->seconds.tokens -= used - rpc->cpu_start_s;

    pthread_mutex_unlock(&books);
    rpc->cpu_start_s = used;
    return left;
}

static struct sx_quota *quota_of(uid_t uid)
{
    struct sx_quota *quota;

    HASH_FIND(hh, quotas, &uid, sizeof(uid), quota);
    if (quota || !(quota = malloc(sizeof(*quota))))
        return quota;
    *quota = (struct sx_quota){.uid = uid,
                               .entry = PTHREAD_MUTEX_INITIALIZER,
                               .turn = PTHREAD_MUTEX_INITIALIZER,
                               .room = PTHREAD_COND_INITIALIZER,
                               .requests = sx_token_bucket_full(RATE, BURST, sx_clock_steady()),
                               .seconds = sx_token_bucket_full(SHARE, SAVINGS, sx_clock_steady())};
    HASH_ADD(hh, quotas, uid, sizeof(uid), quota);
    if (SX_HASHTAB_ADDED(quota))
        return quota;
    free(quota);
    return NULL;
}

int sx_quota_open(struct sx_rpc *rpc)
{
    if (rpc->controller)
        return 0;
    pthread_mutex_lock(&books);

    struct sx_quota *quota = quota_of(rpc->uid);

    if (quota && quota->connections < MOST_CONNECTIONS) {
        quota->connections++;
        rpc->quota = quota;
    }
    pthread_mutex_unlock(&books);
    if (rpc->quota)
        return 0;
    return quota ? sx_fail(&rpc->err, EBUSY, "you have too many connections to sextantd")
                 : sx_fail_memory(&rpc->err);
}

void sx_quota_close(struct sx_rpc *rpc)
{
    if (!rpc->quota)
        return;
    settle(rpc);
    pthread_mutex_lock(&books);
    rpc->quota->connections--;
    pthread_mutex_unlock(&books);
    rpc->quota = NULL;
}

void sx_quota_reserve(struct sx_rpc *rpc, size_t bytes)
{
    struct sx_quota *quota = rpc->quota;

    if (!quota)
        return;
    rpc->arrived = sx_clock_steady();
    pthread_mutex_lock(&quota->entry);
    pthread_mutex_lock(&books);
    while (quota->bytes + bytes > (rpc->admin ? ADMIN_BYTES : USER_BYTES))
        pthread_cond_wait(&quota->room, &books);
    quota->bytes += bytes;
    pthread_mutex_unlock(&books);
    pthread_mutex_unlock(&quota->entry);
}

void sx_quota_release(struct sx_rpc *rpc, size_t bytes)
{
    struct sx_quota *quota = rpc->quota;

    if (!quota)
        return;
    settle(rpc);
    pthread_mutex_lock(&books);
    quota->bytes -= bytes;
    quota->in_hand -= rpc->in_hand;
    pthread_cond_signal(&quota->room);
    pthread_mutex_unlock(&books);
    rpc->in_hand = false;
}

static int count_request(struct sx_rpc *rpc)
{
    struct sx_quota *quota = rpc->quota;
    int rc = 0;

    pthread_mutex_lock(&books);
    if (refill(quota)->requests.tokens < 1) {
        rc = sx_fail(&rpc->err, EBUSY, "you have sent more than %d requests a second", RATE);
    } else if (quota->in_hand >= MOST_IN_HAND) {
        rc = sx_fail(&rpc->err, EBUSY, "sextantd is busy with %d other requests of yours",
                     MOST_IN_HAND);
    } else {
        quota->requests.tokens--;
        quota->in_hand++;
        rpc->in_hand = true;
    }
    pthread_mutex_unlock(&books);
    return rc;
}

void sx_daemon_lock(struct sx_daemon *daemon)
{
    pthread_mutex_lock(&door);
    while (controllers_waiting > 0)
        usleep(200);
    pthread_mutex_lock(&daemon->lock);
    pthread_mutex_unlock(&door);
}

/* False if the deadline came first. */
static bool take_turn(struct sx_rpc *rpc, double deadline)
{
    struct sx_daemon *daemon = rpc->daemon;
    bool in_time;

    if (!rpc->quota) {
        controllers_waiting++;
        pthread_mutex_lock(&daemon->lock);
        controllers_waiting--;
        return true;
    }
    pthread_mutex_lock(&rpc->quota->turn);
    while ((in_time = sx_clock_steady() < deadline) && settle(rpc) < 0 && !daemon->stopping)
        usleep(10000);
    if (in_time)
        sx_daemon_lock(daemon);
    pthread_mutex_unlock(&rpc->quota->turn);
    return in_time;
}

int sx_quota_enter(struct sx_rpc *rpc, bool frequent)
{
    if (!rpc->admin && !frequent && count_request(rpc) < 0)
        return -1;
    if (rpc->daemon->stopping)
        return sx_fail(&rpc->err, EBUSY, "sextantd is stopping");
    if (!take_turn(rpc, rpc->admin ? INFINITY : rpc->arrived + PATIENCE))
        return sx_fail(&rpc->err, EBUSY, "sextantd is busy, and your request waited over %.0f s",
                       PATIENCE);
    return 0;
}

void sx_rpc_lock(struct sx_rpc *rpc)
{
    take_turn(rpc, INFINITY);
}

void sx_rpc_unlock(struct sx_rpc *rpc)
{
    settle(rpc);
    pthread_mutex_unlock(&rpc->daemon->lock);
}

void sx_quota_sweep(bool everyone)
{
    pthread_mutex_lock(&books);
    SX_HASHTAB_SWEEP(quotas, quota,
                     !everyone &&
                         (quota->connections > 0 || refill(quota)->seconds.tokens < SAVINGS ||
                          quota->requests.tokens < BURST),
                     free);
    pthread_mutex_unlock(&books);
}
