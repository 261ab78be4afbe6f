#ifndef SEXTANT_PLUGINS_COMMON_HOOKS_H
#define SEXTANT_PLUGINS_COMMON_HOOKS_H

#include "plugins/common/compat.h"

/* How the other plugins tell the sched plugin what has happened, as Slurm itself does not. */
struct sx_hooks {
    /* A job is being submitted, by any command. With planned, returns the begin time that holds it
     * until its plan is there; otherwise, or if it needs none, 0. next_job_s is as in struct
     * sx_rules_new_job. Needs the job read lock. */
    time_t (*submitting)(const job_desc_msg_t *job, bool planned, double next_job_s);
    /* These two need the job write lock. Slurm has not yet checked that the user may modify. */
    void (*modifying)(job_record_t *job, const job_desc_msg_t *change, uint32_t uid);
    void (*ended)(job_record_t *job);
};

/* The sched plugin's hooks, or NULL if it is not loaded. */
const struct sx_hooks *sx_hooks_find(void);

#endif
