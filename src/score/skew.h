#ifndef SEXTANT_SCORE_SKEW_H
#define SEXTANT_SCORE_SKEW_H

#include "acct/jobs.h"

/* Why some of an array's tasks took longer than the rest. doc/scores.md describes the method. */

enum sx_skew_cause {
    SX_SKEW_NONE,
    SX_SKEW_DATA,
    SX_SKEW_NODE,
    SX_SKEW_BOTH,
    SX_SKEW_UNKNOWN,
};

extern const char *const sx_skew_cause_names[];

struct sx_skew_task {
    const struct sx_acct_job *job;
    bool heavy, on_slow_node, unexplained;
    double node_factor; /* how much slower its node was, if that is slow; otherwise 1 */
    double normal_s;    /* its run time, had nothing been wrong */
};

struct sx_skew {
    enum sx_skew_cause cause;
    struct sx_skew_task *tasks; /* of the tasks that ran to their end or their limit, by node */
    int count;
    double median_s, longest_s;
    double cost_s;       /* how much shorter the longest task would have been */
    double excess_cpu_s; /* CPU seconds spent beyond the normal */
    double evenness;     /* the worst task's normal run time over its real one */
};

/* Tells a node's type, as text that lasts; NULL if it does not know. */
struct sx_skew_node_types {
    const char *(*type_of)(void *context, const char *node);
    void *context;
};

/* Diagnoses the tasks of one array. typing may be NULL. Returns 0, or -1 (ENOMEM).
 * The caller frees diagnosis->findings in either case. */
int sx_skew_diagnose(struct sx_skew *skew, const struct sx_acct_job *const *tasks, int count,
                     const struct sx_skew_node_types *node_types);

/* What `sextant balance` would make of the array, if its work could be cut finely. */
struct sx_skew_balance_estimate {
    int workers;    /* as many as ran at once */
    double seconds; /* after which they would all end; NaN if that is no real gain */
};

/* Returns 0, or -1 (ENOMEM). */
int sx_skew_estimate_balance(const struct sx_skew *skew, struct sx_skew_balance_estimate *estimate);

/* Calls visit for each array among the jobs, until it fails. Returns 0 or -1. */
int sx_skew_each_array(const struct sx_acct_jobs *jobs,
                       int (*visit)(const struct sx_acct_job *const *tasks, int count,
                                    void *context),
                       void *context);

#endif
