#ifndef SEXTANT_DAEMON_H
#define SEXTANT_DAEMON_H

#include <pthread.h>
#include <stdatomic.h>

#include "common/allowance.h"
#include "common/conf.h"
#include "common/error.h"
#include "pipeline/memory.h"
#include "store/store.h"

/* All that sextantd knows. The configuration is read-only; the lock guards the rest, but for what
 * is atomic. */
struct sx_daemon {
    struct sx_config config;
    uid_t slurm_uid;
    double started;
    pthread_mutex_t lock;
    atomic_bool stopping;
    _Atomic double listening; /* since when */
    atomic_long requests, refused_requests, refused_connections;
    atomic_bool reports_may_be_lost;  /* slurmctld has connected anew */
    double heard;                     /* when slurmctld last sent something, or 0 */
    struct sx_error accounting_fault; /* empty while sacct answers */

    int claim; /* a descriptor that keeps other daemons out of the state folder, or -1 */
    struct sx_store *store;
    struct sx_model *model;
    struct sx_knowledge knowledge;
    struct sx_cached_sizes *sizes;
    struct sx_known_stage *stages;

    struct sx_snapshot snapshot; /* the latest; its time is 0 before the first */
    struct sx_pipelines pipelines;
    struct sx_memory memory;
    int64_t snapshots, runs, recovered, plans, starts;
    int steered;
    struct sx_allowance search; /* the seconds that planners may search */

    /* Each part's own state. */
    struct sx_nodes *nodes;
    struct sx_usage_state *usage;
    struct sx_adviser *adviser;
    struct sx_crew *crews;
    struct sx_gain *gains;
    bool paused;
};

/* Whether Sextant may change anything about a job now. */
static inline bool sx_daemon_acts(const struct sx_daemon *daemon)
{
    return !daemon->config.shadow && !daemon->paused;
}

/* One message, its sender and its answer. */
struct sx_call {
    struct sx_daemon *daemon;
    uid_t uid;
    bool admin; /* root, the daemon's user or Slurm's */
    json_object *request, *answer;
    struct sx_error err;

    bool controller;         /* an admin on the local socket */
    struct sx_quota *quota;  /* the sender's, unless it is that */
    double arrived, charged; /* the request's time; the thread's CPU time that is paid for */
    bool in_hand;
};

/* Takes the lock in turn with others, and after slurmctld. */
void sx_daemon_lock(struct sx_daemon *daemon);

/* The same for a handler that lets go of the lock. Its sender may have to wait out a debt. */
void sx_call_unlock(struct sx_call *call);
void sx_call_lock(struct sx_call *call);

/* For a status hook: reports that something is wrong. Any user may read the sentence. */
void sx_status_problem(struct sx_call *call, const char *name, const char *sentence);

/* Handlers are called with the lock held, and may let go of it for a while.
 * They fill the answer and return 0, or fill err and return -1. */
int sx_handle_snapshot(struct sx_call *call);
int sx_handle_reports(struct sx_call *call);
int sx_handle_import(struct sx_call *call);
int sx_handle_eta(struct sx_call *call);
int sx_handle_gantt(struct sx_call *call);
int sx_handle_status(struct sx_call *call);

enum sx_sender {
    SX_ANY_USER,
    SX_ADMIN,
    SX_CONTROLLER, /* an admin's user, on the local socket */
};

struct sx_route {
    const char *type;
    enum sx_sender sender;
    int (*handle)(struct sx_call *call);
    bool frequent; /* it is cheap, so only its CPU time counts against a user, and not its number */
};

/* A job that the daemon does beside planning. Any member may be NULL. */
struct sx_part {
    const struct sx_route *routes; /* up to one with no type */
    /* At the start and at the end, even if open failed. No lock. */
    int (*open)(struct sx_daemon *daemon, struct sx_error *err);
    void (*close)(struct sx_daemon *daemon);
    /* With the lock held: once a minute, to age out what is old; and to add figures to status. */
    int (*chore)(struct sx_daemon *daemon, struct sx_error *err);
    void (*status)(struct sx_call *call);
};

extern const struct sx_part sx_nodes_part, sx_usage_part, sx_advice_part, sx_balance_part,
    sx_gains_part, sx_mode_part;
extern const struct sx_part *const sx_parts[]; /* up to NULL */

/* One line on stderr. */
void sx_log(const char *format, ...) __attribute__((format(printf, 1, 2)));

#endif
