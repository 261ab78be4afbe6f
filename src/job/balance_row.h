#ifndef SEXTANT_JOB_BALANCE_ROW_H
#define SEXTANT_JOB_BALANCE_ROW_H

#include <stdbool.h>
#include <stdint.h>

#include "common/error.h"

/* What is stored of `sextant balance`. A session is the tasks of one job that run one such line. */

/* A task of a Slurm job, as it identifies itself in every request to the daemon. */
struct sx_worker_id {
    int64_t job;          /* for an array's task, the array's */
    int64_t key, command; /* hashes: of all that a session's workers share, and of the command */
    int64_t token;        /* new for each process */
    int task, process;    /* its index in the array or -1, and in the step */
    int restarts;         /* of its job */
    const char *node;
    int items, workers, policy, retries;
    int number; /* among the workers, or -1 to be given one */
    int round;  /* a script may run one line several times; -1 until the daemon has said which */
};

/* A session, one of its workers, or a list of its items. */
struct sx_balance_row {
    int64_t session, uid;
    struct sx_worker_id worker; /* of a session, its first */
    bool complete;              /* every item is done */
    double weight;              /* roughly the session's memory, in units of 16 bytes */
    double usual_s_per_size;    /* as measured, or NaN */
    double seen;
    int state;        /* a worker's, or the listed items'; -1 for a list of the next items' sizes */
    const char *list; /* a JSON array: those items, or the ones that the worker holds */
};

struct sx_store;
typedef int sx_balance_row_visitor(void *row, void *context);

/* Failures return -1, and fill err. */
struct sx_balance_storage {
    /* Reads the session of the row's uid, job, key and round. With a round of -1, it is the job's
     * latest, and a uid of -1 matches any. Returns 1, or 0 if there is none. */
    int (*find)(struct sx_store *store, struct sx_balance_row *row, struct sx_error *err);
    /* Returns 1, or 0 if the user's sessions would then weigh more than max_weight. */
    int (*insert)(struct sx_store *store, const struct sx_balance_row *row, double max_weight,
                  struct sx_error *err);
    /* From the user's latest complete session of the same command, or 0. */
    double (*usual_s_per_size)(struct sx_store *store, const struct sx_balance_row *row);
    int (*add_list)(struct sx_store *store, const struct sx_balance_row *row, struct sx_error *err);
    /* Stores a worker and the lists together. If the worker's row is complete, so is the session,
     * and its lists are deleted. */
    int (*save_worker)(struct sx_store *store, const struct sx_balance_row *worker,
                       const struct sx_balance_row *lists, int list_count, struct sx_error *err);
    /* Visits a session's lists, oldest first, and then its workers. */
    int (*read)(struct sx_store *store, int64_t session, sx_balance_row_visitor *visit_list,
                sx_balance_row_visitor *visit_worker, void *context, struct sx_error *err);
};

/* The log of a node type's slowdown, as a user's workers measured it. */
struct sx_type_speed {
    int64_t uid;
    const char *type;
    double effect, seen;
};

#endif
