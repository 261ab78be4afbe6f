#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <unistd.h>

#include "balance/command_template.h"
#include "common/array.h"
#include "proto/auth.h"
#include "common/clock.h"
#include "common/hash.h"
#include "common/units.h"
#include "proto/wire.h"
#include "sextant/balance.h"

/* Seconds. */
#define CONNECT_TIME 5.0
#define ANSWER_TIME 15.0
#define FIRST_PATIENCE 30.0 /* before a worker does without the daemon */
#define LONGEST_PAUSE 2.0

struct remote {
    struct sx_balance_link link; /* first, to be cast back */
    struct sx_balance *balance;
    struct sx_worker_id *member;
    struct sx_config config;
    int fd;
    float *sizes;
    int wanted;      /* the first item whose size the daemon has asked for, or -1 */
    bool timekeeper; /* the daemon does not know the time limit */
};

enum outcome {
    GRANTED,
    LOADING, /* the daemon has not got all the sizes yet */
    UNHEARD,
    REFUSED,
};

static json_object *request_for(struct remote *remote, const struct sx_work_request *given)
{
    json_object *request = sx_wire_request("balance");
    struct sx_work_request turn = *given;

    turn.hurried = remote->member->task >= 0 && !remote->balance->wait;
    if (remote->timekeeper)
        sx_json_set_number(request, "slurm_time_left", sx_balance_time_left());
    sx_json_set_bool(request, "timekeeper", remote->timekeeper);
    sx_fields_write(sx_worker_id_fields, remote->member, sx_json_set_object(request, "member"));
    sx_work_request_write(&turn, sx_json_set_object(request, "turn"));
    if (remote->wanted >= 0) {
        json_object *sizes = sx_json_set_array(request, "sizes");
        int end = SX_MIN(remote->wanted + SX_SIZES_AT_ONCE, remote->member->items);

        sx_json_set_number(request, "first", remote->wanted);
        for (int item = remote->wanted; sizes && item < end; item++)
            json_object_array_add(sizes, sx_json_from_number(remote->sizes[item]));
    }
    return request;
}

static json_object *call(struct remote *remote, const struct sx_work_request *turn,
                         struct sx_error *err)
{
    if (remote->fd < 0 &&
        (remote->fd = sx_auth_connect(&remote->config, sx_clock_steady() + CONNECT_TIME, err)) < 0)
        return NULL;

    json_object *request = request_for(remote, turn),
                *answer = sx_wire_call(remote->fd, request, sx_clock_steady() + ANSWER_TIME, err);

    json_object_put(request);
    if (!answer) {
        sx_error_set(err, errno, "sextantd did not answer: %s", err->text);
        close(remote->fd);
        remote->fd = -1;
    }
    return answer;
}

static enum outcome hear(struct remote *remote, const json_object *answer,
                         struct sx_work_reply *grant, struct sx_error *err)
{
    struct sx_worker_id *member = remote->member;
    const char *refusal = sx_json_string(answer, "refusal", NULL);
    double wanted = sx_json_number(answer, "wanted", -1);

    if (refusal) {
        sx_error_set(err, EACCES, "%s", refusal);
        return REFUSED;
    }
    remote->timekeeper |= json_object_get_boolean(sx_json_get(answer, "keep_time"));
    remote->wanted = wanted >= 0 && wanted < member->items ? (int)wanted : -1;
    if (remote->wanted >= 0 && !remote->sizes &&
        !(remote->sizes = sx_balance_sizes(remote->balance, err)))
        return REFUSED;
    if (!sx_json_get(answer, "grant"))
        return LOADING;
    sx_work_reply_read(grant, sx_json_get(answer, "grant"), member->items);
    remote->link.worker = member->number = json_object_get_int(sx_json_get(answer, "number"));
    remote->link.beat = sx_json_number(answer, "beat", 1);
    member->round = json_object_get_int(sx_json_get(answer, "round"));
    if (sx_balance_progress_due(remote->balance))
        sx_balance_show_progress(grant);
    return GRANTED;
}

static double patience_of(const struct remote *remote)
{
    return fmin(remote->balance->patience, remote->member->round < 0 ? FIRST_PATIENCE : INFINITY);
}

static int ask_daemon(struct sx_balance_link *link, const struct sx_work_request *turn,
                      struct sx_work_reply *grant, struct sx_error *err)
{
    struct remote *remote = (struct remote *)link;
    double heard = sx_clock_steady(), pause = 0.005;

    for (;;) {
        bool was_timekeeper = remote->timekeeper;
        json_object *answer = call(remote, turn, err);
        enum outcome outcome = answer ? hear(remote, answer, grant, err) : UNHEARD;

        json_object_put(answer);
        if (outcome == GRANTED || outcome == REFUSED)
            return outcome == GRANTED ? 0 : -1;
        if (outcome == LOADING) {
            heard = sx_clock_steady();
            if (remote->wanted >= 0 || remote->timekeeper != was_timekeeper)
                continue;
        }
        if (turn->running >= 0 || turn->leaving || remote->balance->stopped)
            return sx_fail(err, EINTR, "the work was cut short");
        if (outcome == UNHEARD && sx_clock_steady() - heard >= patience_of(remote))
            return remote->member->round < 0
                       ? sx_fail(err, ENOTCONN, "%s", err->text)
                       : sx_fail(err, ETIMEDOUT, "gave up after %s, with items left: %s",
                                 sx_units_duration(remote->balance->patience).text, err->text);
        pause = fmin(1.5 * pause, LONGEST_PAUSE);
        sx_balance_sleep(remote->balance, -1, pause);
    }
}

/* Tasks work together if they have the same items, folder, command and options. */
static void introduce(const struct sx_balance *balance, struct sx_worker_id *member)
{
    uint64_t command = sx_command_template_hash(balance->command, balance->node),
             key = sx_hash_number(command, member->key), token = (uint64_t)getpid();
    char *folder = getcwd(NULL, 0);

    key = sx_hash_text(key, folder);
    free(folder);
    for (int item = 0; item < balance->items.count; item++)
        key = sx_hash_text(key, sx_items_name(&balance->items, item));
    if (getrandom(&token, sizeof(token), 0) < 0)
        token = sx_hash_text(token, balance->node);
    member->key = sx_hash_key(sx_hash_number(key, member->workers));
    member->command = sx_hash_key(command);
    member->token = sx_hash_key(token);
    member->node = balance->node;
    member->items = balance->items.count;
    member->policy = balance->policy;
    member->retries = balance->retries;
    member->round = -1;
}

int sx_balance_remotely(struct sx_balance *balance, struct sx_worker_id *member,
                        struct sx_work_reply *outcome, struct sx_error *err)
{
    struct remote remote = {
        {ask_daemon, .beat = 1, .wake = -1}, balance, member, .fd = -1, .wanted = -1};

    if (member->workers > SX_MAX_WORKERS)
        return sx_fail(err, E2BIG, "%d tasks are over the limit of %d workers", member->workers,
                       SX_MAX_WORKERS);
    if (sx_config_load(&remote.config, NULL, err) < 0) {
        if (errno == ENOENT)
            *remote.config.path = '\0';
        else
            sx_cli_warn("%s", err->text);
    }
    if (!*remote.config.path)
        return sx_fail(err, ENOTCONN, "there is no sextant.conf to say where sextantd is");
    introduce(balance, member);

    int rc = sx_balance_work(balance, &remote.link, outcome, err), cause = errno;

    if (remote.fd >= 0)
        close(remote.fd);
    free(remote.sizes);
    errno = cause;
    return rc;
}
