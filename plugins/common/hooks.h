#ifndef SEXTANT_HOOKS_H
#define SEXTANT_HOOKS_H

#include "plugins/common/compat.h"

/* How the other plugins tell the sched plugin what has happened, as Slurm itself does not. */
struct sx_hooks {
    /* A job that is to be planned is being submitted. Returns the begin time that holds it until
     * its plan is there, or 0 if no plan will come. Needs no lock. */
    time_t (*submitting)(uint32_t uid);
    /* These two need the job write lock. */
    void (*modifying)(job_record_t *job);
    void (*ended)(job_record_t *job);
};

/* The sched plugin's hooks, or NULL if it is not loaded. */
const struct sx_hooks *sx_hooks_find(void);

#endif
