#ifndef SEXTANT_DAEMON_H
#define SEXTANT_DAEMON_H

#include <pthread.h>

#include "common/conf.h"
#include "common/error.h"
#include "pipeline/memory.h"
#include "store/store.h"

/* All that sextantd knows. The configuration is read-only; the lock guards the rest. */
struct sx_daemon {
    struct sx_config config;
    uid_t slurm_uid;
    double started;
    pthread_mutex_t lock;

    struct sx_store *store;
    struct sx_model *model;
    struct sx_knowledge knowledge;
    struct sx_cached_sizes *sizes;
    struct sx_known_stage *stages;

    struct sx_snapshot snapshot; /* the latest; its time is 0 before the first */
    struct sx_pipelines pipelines;
    struct sx_memory memory;
    int64_t snapshots, runs, plans, starts;
    int steered;
};

/* One message, its sender and its answer. */
struct sx_call {
    struct sx_daemon *daemon;
    uid_t uid;
    bool admin; /* root, the daemon's user or Slurm's */
    json_object *request, *answer;
    struct sx_error err;
};

/* Handlers are called with the lock held, and may let go of it for a while.
 * They fill the answer and return 0, or fill err and return -1. */
int sx_handle_snapshot(struct sx_call *call);
int sx_handle_reports(struct sx_call *call);
int sx_handle_import(struct sx_call *call);
int sx_handle_eta(struct sx_call *call);
int sx_handle_gantt(struct sx_call *call);
int sx_handle_status(struct sx_call *call);

/* One line on stderr. */
void sx_log(const char *format, ...) __attribute__((format(printf, 1, 2)));

#endif
