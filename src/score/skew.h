#ifndef SEXTANT_SKEW_H
#define SEXTANT_SKEW_H

#include "acct/accounts.h"

/* Why some of an array's tasks took longer than the rest. doc/scores.md describes the method. */

enum sx_cause {
    SX_CAUSE_NONE,
    SX_CAUSE_DATA,
    SX_CAUSE_NODE,
    SX_CAUSE_BOTH,
    SX_CAUSE_UNKNOWN,
};

extern const char *const sx_cause_names[];

struct sx_finding {
    const struct sx_account *task;
    bool heavy, on_slow_node, unexplained;
    double node_factor; /* how much slower its node was, if that is slow; otherwise 1 */
    double normal;      /* its run time, had nothing been wrong */
};

struct sx_diagnosis {
    enum sx_cause cause;
    struct sx_finding *findings; /* of the tasks that ran to their end or their limit, by node */
    int count;
    double median, longest;
    double cost;       /* how much shorter the longest task would have been */
    double excess_cpu; /* CPU seconds spent beyond the normal */
    double evenness;   /* the worst task's normal run time over its real one */
};

/* Tells a node's type, as text that lasts; NULL if it does not know. */
struct sx_typing {
    const char *(*type_of)(void *context, const char *node);
    void *context;
};

/* Diagnoses the tasks of one array. typing may be NULL. Returns 0, or -1 (ENOMEM).
 * The caller frees diagnosis->findings in either case. */
int sx_skew_diagnose(struct sx_diagnosis *diagnosis, const struct sx_account *const *tasks,
                     int count, const struct sx_typing *typing);

/* What `sextant balance` would make of the array, if its work could be cut finely. */
struct sx_remedy {
    int workers;    /* as many as ran at once */
    double seconds; /* after which they would all end; NaN if that is no real gain */
};

/* Returns 0, or -1 (ENOMEM). */
int sx_skew_remedy(const struct sx_diagnosis *diagnosis, struct sx_remedy *remedy);

/* Calls visit for each array among the jobs, until it fails. Returns 0 or -1. */
int sx_skew_each_array(const struct sx_accounts *accounts,
                       int (*visit)(const struct sx_account *const *tasks, int count,
                                    void *context),
                       void *context);

#endif
