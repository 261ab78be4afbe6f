#ifndef SEXTANT_SIM_SCENARIO_H
#define SEXTANT_SIM_SCENARIO_H

#include "sim/sim.h"

/* A random cluster with its users, their jobs and Sextant's history of them. The seed fixes the
 * cluster, the shapes of the pipelines, the habits of the other users, and how the history errs.
 * The draw fixes the inputs, the run times and the other users' arrivals. */

enum {
    SX_SCENARIO_MAX_PIPELINES = 4
};

enum sx_scenario_history {
    SX_HISTORY_RIGHT,
    SX_HISTORY_STALE, /* the programs and the nodes have changed since */
    SX_HISTORY_WRONG, /* about the times, the nodes and the sizes, and too sure of itself */
    SX_HISTORY_NONE,
};

/* What is the same in all draws. */
struct sx_scenario_traits {
    int nodes, pipelines, tasks;
    double speed_ratio; /* of the fastest node type to the slowest */
    double load;        /* the share of the cluster that the other users ask for */
    double task_s;      /* the order of a task's run time */
    enum sx_scenario_history history;
    bool inverted; /* the wrong history of some stage has the fast nodes for the slow ones */
    bool wide_jobs, maintenance, user_limits;
};

struct sx_scenario {
    struct sx_scenario_traits traits;
    struct sx_sim_input input; /* with no engine and no trace; its context is the scenario */
    int *pipeline;             /* by job; -1 for the other users' */
    double first_submit;       /* of a pipeline */
    bool truncated;            /* the other users' jobs reached their limit before the span ended */
};

struct sx_scenario_variant {
    int draw;
    /* The other users go on submitting until this many times traits.task_s after the first
     * pipeline's submission. A longer span only adds jobs. */
    double span;
    double shift_s; /* the pipelines are submitted so much later */
    bool reversed;  /* each array has its inputs in the opposite order */
    bool loops;     /* each stage is submitted as a loop of plain jobs, and waits for no other */
};

/* The caller owns the result. NULL means ENOMEM. */
struct sx_scenario *sx_scenario_create(uint64_t seed, struct sx_scenario_variant variant);
void sx_scenario_destroy(struct sx_scenario *scenario);

/* Gives a new engine the history, and the sizes that the users state. Returns 0, or -1 (ENOMEM). */
int sx_scenario_teach(const struct sx_scenario *scenario, struct sx_engine *engine);

#endif
