#ifndef SEXTANT_JOB_JOB_END_H
#define SEXTANT_JOB_JOB_END_H

#include "job/job_key.h"

/* A job or task that has ended. */
struct sx_job_end {
    int64_t id, uid;
    int task;
    const char *name;
    struct sx_job_key key;
    const char *node, *type; /* of its first host */
    int nodes, cpus;
    const char *state; /* as sacct words it */
    double start, end;
    double seconds; /* without time spent suspended */
};

#endif
