#ifndef SEXTANT_ENGINE_COUNT_RANGE_H
#define SEXTANT_ENGINE_COUNT_RANGE_H

#include "engine/work_runs.h"
#include "job/request.h"

/* The counts that a work could ask for, as its runs and its request show them. */

enum {
    SX_MAX_RANGE_COUNTS = 48
};

struct sx_count_range {
    int node_cpus; /* that it asks for on each node, if it grows by nodes; otherwise 0 */
    int cpus[SX_MAX_RANGE_COUNTS]; /* rising */
    int count;
};

/* The work has at least one cell. The request may be empty. It lists at most max_count, but the
 * request's own and the latest run's in any case. */
struct sx_count_range sx_count_range_of(const struct sx_work_runs *work,
                                        const struct sx_job_request *request, int max_count);

#endif
