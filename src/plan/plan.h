#ifndef SEXTANT_PLAN_PLAN_H
#define SEXTANT_PLAN_PLAN_H

#include <stdint.h>

#include "plan/kernel.h"
#include "plan/problem.h"
#include "plan/schedule.h"

enum sx_algorithm {
    SX_ALGORITHM_AUTO,
    SX_ALGORITHM_HEFT,
    SX_ALGORITHM_PEFT,
    SX_ALGORITHM_MCS_HEFT,
};

/* By enum sx_algorithm, then NULL. */
extern const char *const sx_algorithm_names[];

/* What an earlier plan said of a task. */
struct sx_plan_hint {
    int node; /* SX_NOWHERE if it said nothing */
    double start;
};

struct sx_plan_options {
    enum sx_algorithm algorithm;
    enum sx_kernel kernel;
    uint64_t seed;
    int threads; /* at least 1; the plan does not depend on it, unless a clock cuts it short */
    /* How long `auto` may search, in seconds. With no clock these are seconds of counted work: a
     * count of operations, scaled to about a second of one core. The plan then repeats exactly. */
    double budget;
    double (*clock)(void);            /* seconds that never jump; or NULL */
    const struct sx_plan_hint *hints; /* by task, for auto to start from; or NULL */
    void (*progress)(double done);    /* from 0 to 1, called by one thread at a time; or NULL */
};

/* Plans a sealed problem into an initialised schedule. Returns the counted work of auto's search
 * in seconds, which is 0 for the other algorithms; or -1 (ENOMEM). */
double sx_plan(const struct sx_problem *problem, const struct sx_plan_options *options,
               struct sx_schedule *out);

#endif
