#ifndef SEXTANT_SEXTANTD_USAGE_H
#define SEXTANT_SEXTANTD_USAGE_H

#include "sextantd/daemon.h"

/* What the sampler saw of one run of a job, over all its steps. */
struct sx_usage_summary {
    double peak_bytes; /* on its fullest node, with steps that overlap added up; or NaN */
    const char *class; /* static text: cpu, io or mixed; or NULL */
};

/* start is the run's, as in the runs table. Call it with the lock held. */
struct sx_usage_summary sx_usage_of(struct sx_daemon *daemon, int64_t uid, int64_t id, int task,
                                    double start);

#endif
