#ifndef SEXTANT_ACCOUNTS_H
#define SEXTANT_ACCOUNTS_H

#include <stdbool.h>
#include <stdint.h>

#include "common/error.h"
#include "common/names.h"

/* Jobs as Slurm's accounting tells of them, with their steps folded in. */

enum {
    SX_MAX_ACCOUNTED_JOBS = 20000000
};

/* How a job ended. */
enum sx_outcome_of_job {
    SX_UNFINISHED,
    SX_SUCCEEDED,
    SX_FAILED,
    SX_TIMED_OUT,
    SX_OUT_OF_MEMORY,
    SX_CANCELLED,
    SX_NOT_ITS_FAULT, /* such as a node's failure, or the state is not given */
};

/* Unknown text is NULL, and an unknown number NaN. Equal texts have equal addresses. */
struct sx_account {
    const char *id; /* as sacct writes it */
    const char *cluster, *name, *user, *account, *partition, *nodes, *state;
    uint32_t number; /* the id of the job, or of its array */
    int task;        /* its index in that array, or -1 */
    int tasks;       /* 1, or the number in a pending range */
    enum sx_outcome_of_job outcome;
    double raw_id, uid, start, end, elapsed, limit;
    double cpu_seconds, memory_asked, memory_peak, io_bytes;
    float cpus, node_count, gpus;
    float gpu_use;      /* in whole GPUs */
    float evenness;     /* of its longest step of several tasks: mean CPU time over the most */
    bool peak_is_floor; /* a step's number of tasks is not given, so the peak may be higher */
    bool commented;     /* its AdminComment is not empty */
    bool context;       /* it was read only for others to be compared with */
};

/* Starts zeroed. */
struct sx_accounts {
    struct sx_account *jobs;
    int count;
    struct sx_names texts;
    struct sx_folding *folding; /* what sx_accounts_add() needs */
    bool adding_context;        /* new jobs are context */
    bool by_attempt;            /* each start of a requeued job is a job; for rows with no steps */
};

/* One row: a job or a step. A row's text need only last for the call that takes it. */
struct sx_row {
    long line;
    const char *id; /* of its job */
    bool step;
    bool ambiguous; /* its cells' bounds are a guess, so their forms are checked closely */
    bool lone_task; /* it is a batch or an extern step */
    const char *cluster, *name, *user, *account, *partition, *nodes, *admin_comment;
    int state;    /* see sx_state_parse(), or -1 */
    bool unended; /* End is given, and is not a time */
    double raw_id, uid, start, end, elapsed, limit;
    double cpus, asked_cpus, node_count, tasks, gpus;
    double total_cpu, user_cpu, system_cpu;
    double memory;                     /* ReqMem; 0 if it is given but says nothing */
    char memory_per;                   /* 'n' for each node, 'c' for each CPU, or 0 */
    bool memory_flagged;               /* it bears the old per-CPU flag in its top bit */
    double asked_memory, given_memory; /* from ReqTRES and AllocTRES */
    double max_rss, max_read, max_write;
    double used_cpu, most_cpu, used_memory, used_gpu, read, written; /* from TRESUsage */
};

/* A row in which nothing is known. */
struct sx_row sx_row_blank(long line);

/* Returns 0, or -1 (ENOMEM, E2BIG). */
int sx_accounts_add(struct sx_accounts *accounts, const struct sx_row *row, struct sx_error *err);

/* Works out each job's figures, which later rows do not change. Steps whose job has no row become
 * empty context, and the first one's line is returned; otherwise 0. */
long sx_accounts_finish(struct sx_accounts *accounts);

void sx_accounts_clear(struct sx_accounts *accounts);

/* Use over request. NaN unless the job has ended and both are known. */
double sx_account_cpu_efficiency(const struct sx_account *job);
double sx_account_memory_efficiency(const struct sx_account *job);
double sx_account_time_efficiency(const struct sx_account *job);

#endif
