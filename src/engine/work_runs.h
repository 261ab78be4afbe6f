#ifndef SEXTANT_ENGINE_WORK_RUNS_H
#define SEXTANT_ENGINE_WORK_RUNS_H

#include "advice/kind_profile.h"
#include "engine/engine.h"

/* What the runs of one work have shown on each node type and count: the optimiser's observations.
 */

enum {
    SX_MAX_WORK_CELLS = 96
};

/* The runs on one type and count. The type's id is the registry's. */
struct sx_work_cell {
    const char *type_id;
    int nodes, cpus; /* that they asked for, or else got */
    int got_nodes, got_cpus;
    int completed;
    double log_time;   /* the mean of the latest that completed; otherwise of the longest run */
    double peak_bytes; /* of the latest that completed, or NaN */
    bool
        similar; /* only other work of the kind has run so, and this is the regression's estimate */
};

struct sx_work_runs {
    int64_t uid, kind, work_hash;
    struct sx_run latest; /* of the work; with no text but its type */
    int kind_cpus;        /* of the kind's latest run */
    enum sx_job_class class;
    struct sx_work_cell cells[SX_MAX_WORK_CELLS];
    int count;

    /* Of the latest run that completed: its busiest step's curves, if it has any. */
    struct sx_usage_point points[SX_USAGE_MAX_POINTS];
    int point_count;
    const char *curves_type;
    double busy_cpus; /* the most that it kept busy at once on its one node, or NaN */
};

/* The key has a work hash for its exact hash. Reads the runs of that work, or of the kind's latest
 * if it has none. The times are for an input of that size, or with NaN for one like the latest.
 * With borrow, a work that has run in one way only also gets cells from its kind. Returns 0, or -1.
 */
int sx_work_runs_load(struct sx_work_runs *work, struct sx_engine *engine,
                      struct sx_profile_key key, double input_bytes, bool borrow,
                      struct sx_error *err);

#endif
